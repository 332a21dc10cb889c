/** Plays a stored conversation to the guard, as its plugin would have seen it. Nothing is written. */
import { isObject, type JsonObject, valueAt } from '../../../core/json.ts';
import { Conversation, type Host } from '../../../guard/conversation.ts';
import type { Policy } from '../../../guard/grants/policy.ts';
import { normalise, withBrowserProfile } from '../../../guard/hosts/openclaw/arguments.ts';
import { observeRecords } from '../../../guard/hosts/openclaw/memory.ts';
import { partMessage } from '../../../guard/hosts/openclaw/prompts.ts';
import { isGroup } from '../../../guard/hosts/openclaw/replies.ts';
import { describeTool, replyOf, textsOf } from '../../../guard/hosts/openclaw/tools.ts';
import type { ToolCall } from '../../../guard/tools/action.ts';
import type { Verdict } from '../../../guard/verdict.ts';
import { listAt, objectAt, textAt, textsAt } from '../../copy/values.ts';
import { callsOf, type PastCall } from './calls.ts';
import type { Transcript } from './history.ts';
import { PastDisk } from './past-disk.ts';

/** What OpenClaw stores in place of a heartbeat's prompt, and of other events. */
const EVENT_NOTE = /^\[OpenClaw(?: [a-z]+){2}\]$/;

export interface Setting {
  policy: Policy;
  host: Host;
  config: JsonObject;
  workspace: string;
  stateDir: string;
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
    return entry.type === 'reset' ? [{ role: 'reset', storedAt: at }] : [];
  });
}

/** A sender who is named as an owner today counts as one, whatever OpenClaw took them for at the time. */
function startedBy(message: JsonObject, key: string, config: JsonObject): PastTurn['by'] {
  const isInternal = textAt(message, 'provenance', 'kind') === 'internal_system';
  if (isInternal || /^agent:[^:]+:(?:cron|hook):/.test(key)) return 'unattended';
  const { senderIsOwner, senderId } = objectAt(message, '__openclaw');
  // A message with no sender comes from the Control UI or the terminal.
  if (typeof senderId !== 'string') return senderIsOwner === false ? 'stranger' : 'owner';
  const isNamed = textsAt(config, 'commands', 'ownerAllowFrom').some((owner) => `:${owner}`.endsWith(`:${senderId}`));
  return senderIsOwner === true || isNamed ? 'owner' : 'stranger';
}

/** The schedule that a prompt comes from, with its text as it was then. OpenClaw appends the time and its own rules. */
function scheduleIn(
  prompt: string,
  { jobId, sourcePromptPrefix: heading }: JsonObject,
): { id: string; text: string } | undefined {
  if (typeof jobId !== 'string' || typeof heading !== 'string' || !prompt.startsWith(heading)) return undefined;
  const end = prompt.lastIndexOf('\nCurrent time: ');
  return { id: jobId, text: prompt.slice(heading.length, end < 0 ? undefined : end).trim() };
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
    else if (message.role === 'user') this.#receive(message);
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

  #receive(message: Message): void {
    const text = textsOf(message.content).join('\n');
    const provenance = objectAt(message, 'provenance');
    // Another agent's report belongs to the turn that asked for it.
    if (provenance.kind === 'inter_session') return this.#readOthers([text]);
    const by = startedBy(message, this.#key, this.#setting.config);
    const scheduled = scheduleIn(text, provenance);
    this.turns.push({
      at: message.storedAt,
      by,
      schedule: scheduled?.id,
      stopped: [],
      calls: 0,
      confined: 0,
      unjudged: 0,
    });
    if (by === 'stranger') return this.#guard.observe({ type: 'message', from: 'stranger', text });

    const prompt = scheduled?.text ?? (EVENT_NOTE.test(text) ? '' : text);
    const { owners, others } = partMessage(prompt, by === 'owner' || scheduled ? [prompt] : []);
    this.#guard.observe(
      scheduled
        ? { type: 'schedule', text: owners }
        : { type: 'message', from: owners ? 'owner' : 'system', text: owners },
    );
    const hasMedia = listAt(message, '__openclaw', 'media').length > 0;
    this.#readOthers([...others, ...(hasMedia || isGroup(this.#key) ? ['…'] : [])]);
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
    if (!call) {
      turn.unjudged++;
      return;
    }
    const file = result && !result.isError ? this.#fileOf(call) : undefined;
    const isNew = call.tool === 'write' ? valueAt(result?.details, 'created') : false;
    if (file !== undefined && typeof isNew === 'boolean') this.#disk.note(file, !isNew);
    const verdict = this.#guard.decide(call);
    if (verdict.decision === 'ask' && turn.by === 'owner') this.#guard.recordAnswer(call, verdict, 'conversation');
    if (verdict.decision !== 'allow') turn.stopped.push({ call, verdict });
    else if (verdict.confined) turn.confined++;
    if (file !== undefined) this.#disk.note(file, true);
  }

  #fileOf({ tool, args: { path } }: ToolCall): string | undefined {
    if (!['read', 'write', 'edit'].includes(tool) || typeof path !== 'string') return undefined;
    try {
      return this.#guard.describeFile(path).real;
    } catch {
      // The guard then meets the same fault, and denies the call.
      return undefined;
    }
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
