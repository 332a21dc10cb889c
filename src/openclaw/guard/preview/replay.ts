/** Plays a stored conversation to the guard, as its plugin would have seen it. Nothing is written. */
import { isObject, type JsonObject, valueAt } from '../../../core/json.ts';
import { Conversation, type Host } from '../../../guard/conversation.ts';
import type { Policy } from '../../../guard/grants/policy.ts';
import { normalise, withBrowserProfile } from '../../../guard/hosts/openclaw/arguments.ts';
import { observeRecords } from '../../../guard/hosts/openclaw/memory.ts';
import { partMessage } from '../../../guard/hosts/openclaw/prompts.ts';
import { isGroup } from '../../../guard/hosts/openclaw/replies.ts';
import { readRuntimeContext } from '../../../guard/hosts/openclaw/runtime-context.ts';
import type { Job } from '../../../guard/hosts/openclaw/schedules.ts';
import { describeTool, replyOf, textsOf } from '../../../guard/hosts/openclaw/tools.ts';
import type { ToolCall } from '../../../guard/tools/action.ts';
import type { Verdict } from '../../../guard/verdict.ts';
import { listAt, objectAt, textAt, textsAt } from '../../copy/values.ts';
import { callsOf, type PastCall } from './calls.ts';
import type { Transcript } from './history.ts';
import { PastDisk } from './past-disk.ts';

/** A schedule's or a webhook's prompt: the job's id, and its text up to the time that OpenClaw appends. */
const SCHEDULED = /^\[cron:(\S+) [^\n]*?\] ?([^]*?)(?:\nCurrent time: .*\nReference UTC: [^]*)?$/;
/** What OpenClaw stores in place of a heartbeat's prompt, and of other events. */
const EVENT_NOTE = /^\[OpenClaw(?: [a-z]+){2}\]$/;

export interface Setting {
  policy: Policy;
  host: Host;
  config: JsonObject;
  workspace: string;
  stateDir: string;
  schedules: Job[];
}

export interface PastTurn {
  at: number;
  /** `unattended` is a schedule, a heartbeat or a webhook, in which a question is a refusal. */
  by: 'owner' | 'unattended' | 'stranger';
  /** The id of the schedule that started it. */
  schedule?: string | undefined;
  /** The calls that were not allowed. */
  stopped: { call: ToolCall; verdict: Verdict }[];
  calls: number;
  confined: number;
  /** Calls whose arguments OpenClaw did not store. */
  unjudged: number;
}

type Message = JsonObject & { storedAt: number };

/** A reset is kept as a message of its own role. */
function messagesOf({ entries }: Transcript): Message[] {
  return entries.flatMap(({ at, entry }): Message[] => {
    if (entry.type === 'message' && isObject(entry.message)) return [{ ...entry.message, storedAt: at }];
    if (entry.type === 'custom_message') return [{ ...entry, role: 'custom', storedAt: at }];
    return entry.type === 'reset' ? [{ role: 'reset', storedAt: at }] : [];
  });
}

/** A sender who is named as an owner today counts as one, whatever OpenClaw took them for at the time. */
function isFromOwner(message: JsonObject, config: JsonObject): boolean {
  const { senderIsOwner, senderId } = objectAt(message, '__openclaw');
  if (senderIsOwner === true || typeof senderId !== 'string') return senderIsOwner !== false;
  return textsAt(config, 'commands', 'ownerAllowFrom').some((owner) => `:${owner}`.endsWith(`:${senderId}`));
}

class Replay {
  readonly turns: PastTurn[] = [];
  readonly #key: string;
  readonly #setting: Setting;
  readonly #disk = new PastDisk();
  readonly #marked = new Set<string>();
  #guard: Conversation;

  constructor({ key, isCut }: Transcript, setting: Setting) {
    this.#key = key;
    this.#setting = setting;
    this.#guard = this.#newConversation();
    if (isCut) this.#readOthers(['…']);
  }

  /** `following` are the messages after it, up to the next of the model or of a sender. */
  play(message: Message, following: Message[]): void {
    this.#disk.time = message.storedAt;
    if (message.role === 'reset') this.#guard = this.#newConversation();
    else if (message.role === 'user') this.#receive(message, following);
    else if (message.provider === 'openclaw') this.#readOthers(textsOf(message.content));
    else for (const batch of callsOf(message, following)) this.#run(batch);
  }

  #newConversation(): Conversation {
    const { policy, host, workspace, stateDir } = this.#setting;
    const markedFiles = this.#marked;
    const guard = new Conversation({ policy, host, workspace, stateDir, markedFiles, disk: this.#disk, describeTool });
    observeRecords({ guard, workspace }, markedFiles);
    return guard;
  }

  #readOthers(texts: string[]): void {
    this.#guard.observe({ type: 'untrusted', source: "other people's text", text: texts.join('\n') });
  }

  #receive(message: Message, following: Message[]): void {
    const text = textsOf(message.content).join('\n');
    // Another agent's report belongs to the turn that asked for it.
    if (textAt(message, 'provenance', 'kind') === 'inter_session') return this.#readOthers([text]);
    const { others, isForwarded } = readRuntimeContext([message, ...following]);
    const isHook = /^agent:[^:]+:hook:/.test(this.#key);
    const [, schedule, request = ''] =
      (/^agent:[^:]+:cron:/.test(this.#key) || this.#isKnownJob(text) ? SCHEDULED.exec(text) : null) ?? [];
    const isEvent = EVENT_NOTE.test(text) || textAt(message, 'provenance', 'kind') === 'internal_system';
    const by =
      isHook || schedule !== undefined || isEvent
        ? 'unattended'
        : isFromOwner(message, this.#setting.config)
          ? 'owner'
          : 'stranger';
    this.turns.push({ at: message.storedAt, by, schedule, stopped: [], calls: 0, confined: 0, unjudged: 0 });

    if (schedule !== undefined) this.#guard.observe({ type: 'schedule', text: request });
    else if (by === 'stranger') this.#guard.observe({ type: 'message', from: 'stranger', text });
    else {
      const parts = partMessage(text, by === 'owner' && !isForwarded ? [text] : []);
      this.#guard.observe({ type: 'message', from: parts.owners === '' ? 'system' : 'owner', text: parts.owners });
      if (!EVENT_NOTE.test(text)) this.#readOthers(parts.others);
    }
    const hasMedia = listAt(message, '__openclaw', 'media').length > 0;
    this.#readOthers([...others, ...(hasMedia || isGroup(this.#key) ? ['…'] : [])]);
  }

  #isKnownJob(text: string): boolean {
    return this.#setting.schedules.some(({ id }) => text.startsWith(`[cron:${id} `));
  }

  #run(batch: PastCall[]): void {
    const calls = batch.map((past) => ({ past, call: this.#asItRuns(past) }));
    for (const { past, call } of calls) this.#judge(call, past.result);
    for (const {
      past: { tool, result },
      call,
    } of calls) {
      // OpenClaw wrote the descriptions of its own tools.
      if (!result || (/^tool_(?:search|describe)$/.test(tool) && !/\bmcp\b|__/.test(result.text))) continue;
      if (!call) this.#readOthers([result.text]);
      else if (result.text !== '(no output)')
        this.#guard.observe({ type: 'result', ...call, text: result.text, isError: result.isError });
    }
  }

  #asItRuns({ tool, args }: PastCall): ToolCall | undefined {
    try {
      return args && withBrowserProfile(normalise(tool, args), this.#setting.config);
    } catch {
      return undefined;
    }
  }

  /** The owner answers each question with the widest choice that ends with the conversation. */
  #judge(call: ToolCall | undefined, result: PastCall['result']): void {
    const turn = this.turns.at(-1);
    if (!turn || (call && replyOf(call))) return;
    turn.calls++;
    if (!call) return void turn.unjudged++;
    const file = result && !result.isError ? this.#fileOf(call) : undefined;
    const existed = call.tool === 'write' ? valueAt(result?.details, 'created') : false;
    if (file !== undefined && typeof existed === 'boolean') this.#disk.note(file, !existed);
    const verdict = this.#guard.decide(call);
    if (verdict.decision === 'ask' && turn.by === 'owner') this.#guard.recordAnswer(call, verdict, 'conversation');
    if (verdict.decision !== 'allow') turn.stopped.push({ call, verdict });
    else if (verdict.confined) turn.confined++;
    if (file !== undefined) this.#disk.note(file, true);
  }

  #fileOf({ tool, args: { path } }: ToolCall): string | undefined {
    if (!['read', 'write', 'edit'].includes(tool) || typeof path !== 'string') return undefined;
    return this.#guard.describeFile(path).real;
  }
}

export function replayTranscript(transcript: Transcript, setting: Setting): PastTurn[] {
  const replay = new Replay(transcript, setting);
  const messages = messagesOf(transcript);
  const starts = messages.flatMap(({ role }, index) =>
    role === 'user' || role === 'assistant' || role === 'reset' ? index : [],
  );
  for (const [n, start] of starts.entries()) replay.play(messages[start]!, messages.slice(start + 1, starts[n + 1]));
  return replay.turns;
}
