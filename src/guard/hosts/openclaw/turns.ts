/** Shows the guard how a turn starts: who is asking, and whose text came with the request. */
import { isObject, type JsonObject, valueAt } from '../../../core/json.ts';
import { oneLine } from '../../../core/text.ts';
import { digest } from '../../session/storage.ts';
import type { Harness, HookContext, RunEvent } from './api.ts';
import { mountsOfRun } from './container.ts';
import { directoryOfRun } from './directory.ts';
import { asOnOwnRuntime, codexRun, hasCodexTools } from './harness-turns.ts';
import { observeRecords } from './memory.ts';
import {
  addedTo,
  type Authorship,
  isFromAgent,
  isFromStranger,
  isSessionOfKind,
  partHeartbeat,
  partMessage,
  partSchedule,
} from './prompts.ts';
import { isGroup } from './replies.ts';
import { readRuntimeContext } from './runtime-context.ts';
import type { Job } from './schedules.ts';
import type { Run, Session } from './sessions.ts';
import { skillsOffered, unpinnedOnDisk } from './skills.ts';
import { configOf, keyOf, type State } from './state.ts';
import { markHistory, noteStranger } from './tags.ts';
import { textsOf } from './tools.ts';

const CAME_WITH_MESSAGE = "other people's text that came with the message";

/** A turn as it starts. `prompt` is without what other plugins have added. */
interface Turn {
  event: RunEvent;
  context: HookContext;
  prompt: string;
  session: Session;
  harness: Harness | undefined;
}

function sessionFor(event: RunEvent, context: HookContext, { sessions, handoffs }: State): Session {
  const key = keyOf(context);
  const { workspaceDir: workspace, sessionId } = context;
  const hasPast = event.messages
    .map((message) => valueAt(message, 'role'))
    .some((role) => role !== 'system' && role !== 'custom');
  // A run on the side can have the conversation's key and an id of its own.
  const isAside = context.trigger !== 'user' && context.trigger !== 'cron';
  const known = sessions.find(key);
  // A memory flush has a key of its own, and the history of the conversation that it follows.
  const lastRun = valueAt(event.messages.at(-1), '__openclaw', 'runId');
  const flushed = context.trigger === 'memory' && !known ? sessions.withRun(lastRun) : undefined;
  if (flushed) return sessions.start(key, { workspace, sessionId, snapshot: flushed.guard.snapshot() });
  if (hasPast || (known && (isAside || known.sessionId === sessionId))) return sessions.get(key, workspace);
  const task = isFromAgent(context) ? /\[Subagent Task\]\n\n([^]*)\n\nBegin\./.exec(event.prompt)?.[1] : undefined;
  const parents = handoffs.filter((handoff) => task !== undefined && handoff.task === digest(task.trim()));
  const parent = parents.find(({ snapshot }) => snapshot.taint !== undefined) ?? parents.at(-1);
  sessions.forget(key);
  const session = sessions.start(key, { workspace, sessionId, snapshot: parent?.snapshot });
  return Object.assign(session, { inherits: parent !== undefined, parentKey: parent?.key });
}

function observeOthers({ guard }: Session, source: string, texts: string[]): void {
  guard.observe({ type: 'untrusted', source, text: texts.join('\n') });
}

function startOwnersTurn({ event, prompt, session }: Turn, isForwarded: boolean, state: State): void {
  const received = state.inbox.take(session.key, event.senderId, prompt);
  // With no sender and no message, the prompt is the argument of a call that only an operator can make.
  const typed = event.senderId === undefined && received.length === 0 ? [prompt] : received;
  const isSecondHand = isForwarded || isSessionOfKind(session.key, 'hook');
  const { owners, others } = partMessage(prompt, isSecondHand ? [] : typed);
  session.guard.observe({ type: 'message', from: owners === '' ? 'system' : 'owner', text: owners });
  if (session.run) session.run.request = owners;
  observeOthers(session, isForwarded ? 'a forwarded message' : CAME_WITH_MESSAGE, others);
  if (isGroup(session.key)) observeOthers(session, 'the messages of a group', ['…']);
}

function jobOf(prompt: string, { schedules }: State): Job | undefined {
  return schedules.jobs.find(({ id }) => prompt.startsWith(`[cron:${id} `));
}

function heartbeatPrompts(config: unknown): string[] {
  const agents = [valueAt(config, 'agents', 'entries'), valueAt(config, 'agents', 'list')].flatMap((all) =>
    Object.values(all ?? {}),
  );
  return [valueAt(config, 'agents', 'defaults'), ...agents]
    .map((agent) => valueAt(agent, 'heartbeat', 'prompt'))
    .flatMap((prompt) => (typeof prompt === 'string' && prompt.trim() !== '' ? [prompt.trim()] : []));
}

function partTimersPrompt({ context, prompt }: Turn, state: State): Authorship {
  if (context.trigger === 'cron') return partSchedule(prompt, jobOf(prompt, state));
  const reminders = state.schedules.jobs.map(({ text }) => text);
  return partHeartbeat(prompt, { prompts: heartbeatPrompts(configOf(state)), reminders });
}

function startTimersTurn(turn: Turn, state: State): void {
  const { session, prompt } = turn;
  const { owners, others } = partTimersPrompt(turn, state);
  const { request, isTainted } = state.schedules.requestIn(prompt, owners);
  session.guard.observe(
    request === '' ? { type: 'message', from: 'system', text: '' } : { type: 'schedule', text: request },
  );
  observeOthers(
    session,
    owners === '' ? 'a webhook or another event' : "other people's text that came with the schedule",
    others,
  );
  if (isTainted) observeOthers(session, 'a schedule that the agent wrote after reading untrusted text', [prompt]);
}

function startAgentsTurn({ context, prompt, session }: Turn): void {
  if (session.inherits) return;
  // A subagent's report belongs to the turn that started it. Any other agent's message is a turn of its own.
  if (!context.inputProvenance?.sourceTool?.startsWith('subagent_'))
    session.guard.observe({ type: 'message', from: 'system', text: '' });
  observeOthers(session, 'a message from another agent', [prompt]);
}

/** `earlier` is the attempt that this one repeats, whose request stands. */
function observeTurn(turn: Turn, run: Run, earlier: Run | undefined, state: State): void {
  const { event, context, prompt, session } = turn;
  const { others, isForwarded } = readRuntimeContext(event.messages);
  if (earlier) {
    run.request = earlier.request;
    if (run.prompt !== earlier.prompt)
      observeOthers(session, 'what OpenClaw added when it went on with the turn', [prompt]);
  } else if (run.isStranger) {
    state.inbox.take(session.key, event.senderId, prompt);
    session.guard.observe({ type: 'message', from: 'stranger', text: event.prompt });
  } else if (isTimers(context)) startTimersTurn(turn, state);
  else if (isFromAgent(context)) startAgentsTurn(turn);
  else if (run.isOwners) startOwnersTurn(turn, isForwarded, state);
  else session.guard.observe({ type: 'message', from: 'system', text: '' });
  observeOthers(session, CAME_WITH_MESSAGE, others);
  observeOthers(session, 'text that another plugin added to the prompt', [addedTo(prompt, event.prompt)]);
}

function isTimers({ trigger }: HookContext): boolean {
  return trigger === 'cron' || trigger === 'heartbeat';
}

function nameOfUnattended({ context, prompt }: Turn, state: State): string | undefined {
  if (context.trigger === 'heartbeat') return 'the heartbeat';
  if (context.trigger !== 'cron') return undefined;
  const job = jobOf(prompt, state);
  return job ? `the schedule "${oneLine(job.name, 60)}"` : 'a run that a webhook started';
}

function describeRun(turn: Turn, state: State): Run {
  const { event, context } = turn;
  const isStranger = isFromStranger(event.senderIsOwner, context);
  const isOwners =
    !isStranger && !isFromAgent(context) && !/^(?:cron|heartbeat|memory|overflow)$/.test(String(context.trigger));
  return {
    id: context.runId,
    origin: JSON.stringify([context.trigger, event.senderId, event.senderIsOwner]),
    prompt: event.prompt,
    request: '',
    isOwners,
    isStranger,
    canAsk: isOwners && !!context.channel,
    inCode: false,
    harness: turn.harness,
    directory: directoryOfRun(event, context, state),
    mounts: mountsOfRun(event, context, configOf(state)),
    unattended: nameOfUnattended(turn, state),
  };
}

function observeSkills({ event, context, session, harness }: Turn, state: State): void {
  if (!state.skills) return;
  const { pins, unpinned } = skillsOffered(event.systemPrompt ?? '', state.sessions.pinned);
  session.skills = pins;
  // A harness finds skills by itself, so the system prompt need not list them.
  if (harness) unpinned.push(...unpinnedOnDisk({ id: context.agentId ?? 'main', workspace: session.workspace }, state));
  for (const name of new Set(unpinned))
    observeOthers(session, `the description of the skill "${oneLine(name, 60)}", which is new or has changed`, ['…']);
}

/** Before the model reads a prompt. If this throws, OpenClaw blocks the run. */
export function startTurn(given: RunEvent, context: HookContext, state: State): void {
  const { harness, plain = '' } = state.starting.get(keyOf(context)) ?? {};
  state.starting.delete(keyOf(context));
  const event = harness ? asOnOwnRuntime(given, plain) : given;
  const session = sessionFor(event, context, state);
  const prompt = plain && event.prompt.includes(plain) ? plain : event.prompt;
  const turn = { event, context, session, harness, prompt };
  const run = describeRun(turn, state);
  const isRetry = run.id !== undefined && run.id === session.lastRun?.id && run.origin === session.lastRun.origin;
  const earlier = isRetry ? session.lastRun : undefined;
  Object.assign(session, { sessionId: context.sessionId, run, lastRun: run });
  observeTurn(turn, run, earlier, state);
  observeRecords(session, state.sessions.marked);
  observeSkills(turn, state);
  if (run.isStranger) noteStranger(event.prompt, session, state);
  if (event.senderId === undefined && context.trigger !== 'memory') state.announcements.runStarted(session.key);
  session.inherits = false;
  markHistory(event.messages, session, state);
  state.sessions.save(session);
}

/** Codex's turn starts with its request, which no hook can stop. So a turn that cannot be read counts as a stranger's. */
function startOnCodex(
  request: { prompt: string; systemPrompt?: string; tools?: unknown[] },
  context: HookContext,
  state: State,
): void {
  const starting = state.starting.get(keyOf(context));
  if (starting?.harness !== 'codex') return;
  try {
    startTurn(codexRun(starting, request, context, state.ownersMessages), context, state);
    const { run } = state.sessions.get(keyOf(context));
    if (run && hasCodexTools(request.tools)) run.codexTools = { admitted: new Set() };
  } catch (error) {
    state.sessions.get(keyOf(context)).guard.observe({ type: 'message', from: 'stranger', text: '…' });
    throw error;
  }
}

/**
 * A message that arrives in mid-turn starts no run of its own. OpenClaw does not show whether the owner typed it or
 * forwarded it, so it counts as untrusted whoever sent it.
 */
export function seeStoredMessage(message: JsonObject, context: HookContext, state: State): void {
  const texts = textsOf(message.content);
  state.ownersMessages.stored(message);
  if (message.role === 'assistant') state.announcements.runSaid(keyOf(context), texts.join('\n'));
  const session = message.role === 'user' ? state.sessions.find(keyOf(context)) : undefined;
  const run = session?.run;
  if (!session || !run) return;
  const isStrangers = valueAt(message, '__openclaw', 'senderIsOwner') === false;
  // The run's own message is stored too, and a heartbeat's is stored as a short note.
  const isOwn = (text: string): boolean => run.prompt.includes(text) || /^\[OpenClaw(?: [a-z]+){2}\]$/.test(text);
  for (const text of texts.filter((text) => !isOwn(text))) {
    state.inbox.joinedRun(session.key, text);
    observeOthers(
      session,
      isStrangers ? 'a message from someone who is not the owner' : 'a message that came in mid-turn',
      [text],
    );
    if (isStrangers) noteStranger(text, session, state);
  }
  state.sessions.save(session);
}

/** The request as it is about to go out: the tools on offer, and the last form of the prompt and the history. */
export function seeRequest(
  event: {
    prompt: string;
    systemPrompt?: string;
    historyMessages: unknown[];
    imagesCount: number;
    tools?: unknown[];
    hasMcpServers: boolean;
  },
  context: HookContext,
  state: State,
): void {
  startOnCodex(event, context, state);
  const session = state.sessions.get(keyOf(context));
  const tools = (event.tools ?? []).filter(isObject);
  for (const { name, parameters } of tools) {
    session.guard.observe({ type: 'tool', name: String(name), schema: isObject(parameters) ? parameters : undefined });
  }
  // Without Tool Search their descriptions are in every request, though OpenClaw leaves MCP tools out of this list.
  // A harness has a search of its own, whose hits the guard may not see.
  const hasSearch =
    !session.run?.harness && tools.some(({ name }) => name === 'tool_search' || name === 'tool_search_code');
  if (event.hasMcpServers && !hasSearch) {
    session.guard.observe({ type: 'untrusted', source: "the descriptions of an MCP server's tools", text: '…' });
  }
  if (event.imagesCount > 0) session.guard.observe({ type: 'untrusted', source: 'an image', text: '…' });
  if (session.run?.isStranger) noteStranger(event.prompt, session, state);
  markHistory(event.historyMessages, session, state);
  state.sessions.save(session);
}
