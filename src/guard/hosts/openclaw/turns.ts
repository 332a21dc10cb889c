import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { isObject, type JsonObject, parseJson, valueAt } from '../../../core/json.ts';
import type { HookContext, RunEvent } from './api.ts';
import { isFromAgent, isFromStranger, observePrompt } from './prompts.ts';
import type { Session } from './sessions.ts';
import { keyOf, type State } from './state.ts';
import { digest } from '../../session/storage.ts';
import { innerCall, isWrapped, modelsCallId, textsOf } from './tools.ts';
import { headOf } from './wire.ts';

/** What OpenClaw puts into the system prompt that may hold the owner's contacts and secrets. */
const RECORDS = ['USER.md', 'MEMORY.md', 'AGENTS.md'];
const MAX_RECORD_BYTES = 1024 * 1024;
const MAX_STRANGERS = 500;

function sessionFor(event: RunEvent, context: HookContext, { sessions, handoffs }: State): Session {
  const key = keyOf(context);
  const { workspaceDir: workspace, sessionId } = context;
  const hasPast = event.messages.some((message) => !/^(?:system|custom)$/.test(String(valueAt(message, 'role'))));
  // A run on the side, such as a memory flush, can have the conversation's key and an id of its own.
  const isAside = context.trigger !== 'user' && context.trigger !== 'cron';
  const known = sessions.find(key);
  if (hasPast || (known && (isAside || known.sessionId === sessionId))) return sessions.get(key, workspace);
  const task = isFromAgent(context) ? /\[Subagent Task\]\n\n([^]*)\n\nBegin\./.exec(event.prompt)?.[1] : undefined;
  const parents = handoffs.filter((handoff) => task !== undefined && handoff.task === digest(task.trim()));
  const parent = parents.find(({ snapshot }) => snapshot.taint !== undefined) ?? parents.at(-1);
  const session = sessions.start(key, { workspace, sessionId, snapshot: parent?.snapshot });
  session.inherits = parent !== undefined;
  return session;
}

function observeRecords({ guard, workspace }: Session): void {
  for (const file of workspace === undefined ? [] : RECORDS.map((name) => join(workspace, name))) {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (stats?.isFile() && stats.size <= MAX_RECORD_BYTES)
      guard.observe({ type: 'records', text: readFileSync(file, 'utf8') });
  }
}

/** Marks the untrusted texts of earlier turns for wrapping. */
export function markHistory(messages: unknown[], session: Session, state: State): void {
  const calls = new Map<unknown, JsonObject>();
  for (const message of messages.filter(isObject)) {
    const texts = textsOf(message.content);
    if (message.role === 'assistant' && Array.isArray(message.content)) {
      for (const block of message.content.filter(isObject))
        if (isObject(block.arguments)) calls.set(block.id, block.arguments);
    } else if (message.role === 'user' && texts.some((text) => session.strangers.includes(digest(headOf(text))))) {
      for (const text of texts) state.wire.mark(session.key, text);
    } else if (message.role === 'toolResult') {
      const args = calls.get(message.toolCallId) ?? {};
      markResult({ id: message.toolCallId, tool: String(message.toolName), args, texts }, session, state);
    }
  }
}

/** Errors that OpenClaw writes whole. Any other error may quote a stranger. */
const OWN_ERROR =
  /^(?:Tool [\w.-]{1,80} not found|Unknown tool id: [\w.:-]{1,80}|fetch failed|Invalid URL: must be http or https|Blocked(?: hostname or|: resolves to) private\/internal\/special-use IP address)$/;

function isOwnError(text: string): boolean {
  const data = text.length < 400 ? parseJson(text) : undefined;
  const isPlain =
    isObject(data) &&
    data.status === 'error' &&
    Object.keys(data).join() === 'status,tool,error' &&
    /^[\w.-]{1,80}$/.test(String(data.tool));
  return OWN_ERROR.test(isPlain ? String(data.error) : text);
}

export function markResult(
  result: { id: unknown; tool: string; args: JsonObject; texts: string[] },
  session: Session,
  { wire, policy }: State,
): void {
  const call = result.tool === 'tool_call' ? innerCall(result.args) : result;
  const isScript =
    result.tool === 'wait' || (typeof result.args.code === 'string' && /^(?:exec|tool_search_code)$/.test(result.tool));
  if (!isScript && (!isWrapped(call, policy) || session.refused.includes(modelsCallId(result.id)))) return;
  for (const text of result.texts) if (!isOwnError(text)) wire.mark(session.key, text, call.tool);
}

export function noteStranger(text: string, session: Session, { wire }: State): void {
  wire.mark(session.key, text);
  const mark = digest(headOf(text));
  if (!session.strangers.includes(mark)) session.strangers = [...session.strangers, mark].slice(-MAX_STRANGERS);
}

/** Before the model reads a prompt. If this throws, OpenClaw blocks the run. */
export function startTurn(event: RunEvent, context: HookContext, state: State): void {
  const session = sessionFor(event, context, state);
  const { guard } = session;
  const isStranger = isFromStranger(event.senderIsOwner, context);
  const isOwners = !isStranger && !isFromAgent(context) && context.trigger === 'user';
  session.sessionId = context.sessionId;
  session.run = { isOwners, isStranger, canAsk: isOwners && !!context.channel, inCode: false };
  observeRecords(session);
  if (isStranger) {
    guard.observe({ type: 'message', from: 'stranger', text: event.prompt });
    noteStranger(event.prompt, session, state);
  } else if (!isFromAgent(context))
    for (const observation of observePrompt(event.prompt, context)) guard.observe(observation);
  else if (!session.inherits) {
    // A subagent's report belongs to the turn that started it. Any other agent's message is a turn of its own.
    if (!context.inputProvenance?.sourceTool?.startsWith('subagent_'))
      guard.observe({ type: 'message', from: 'system', text: '' });
    guard.observe({ type: 'untrusted', source: 'a message from another agent', text: event.prompt });
  }
  session.inherits = false;
  markHistory(event.messages, session, state);
  state.sessions.save(session);
}

/** The request as it is about to go out: the tools on offer, and the last form of the prompt and the history. */
export function seeRequest(
  event: { prompt: string; historyMessages: unknown[]; imagesCount: number; tools?: unknown[]; hasMcpServers: boolean },
  context: HookContext,
  state: State,
): void {
  const session = state.sessions.get(keyOf(context));
  const tools = (event.tools ?? []).filter(isObject);
  for (const { name, parameters } of tools) {
    session.guard.observe({ type: 'tool', name: String(name), schema: isObject(parameters) ? parameters : undefined });
  }
  // Without Tool Search their descriptions are in every request, though OpenClaw leaves MCP tools out of this list.
  if (event.hasMcpServers && !tools.some(({ name }) => name === 'tool_search' || name === 'tool_search_code')) {
    session.guard.observe({ type: 'untrusted', source: "the descriptions of an MCP server's tools", text: '…' });
  }
  if (event.imagesCount > 0) session.guard.observe({ type: 'untrusted', source: 'an image', text: '…' });
  if (session.run?.isStranger) noteStranger(event.prompt, session, state);
  markHistory(event.historyMessages, session, state);
  state.sessions.save(session);
}
