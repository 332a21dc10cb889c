/** Chooses the texts that reach the model inside an untrusted tag. */
import { isObject, type JsonObject, parseJson } from '../../../core/json.ts';
import { digest } from '../../session/storage.ts';
import type { Session } from './sessions.ts';
import type { State } from './state.ts';
import { innerCall, isWrapped, modelsCallId, textsOf } from './tools.ts';
import { headOf } from './wire.ts';

const MAX_STRANGERS = 500;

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
    result.tool === 'wait' ||
    (typeof result.args.code === 'string' && (result.tool === 'exec' || result.tool === 'tool_search_code'));
  if (!isScript && (!isWrapped(call, policy) || session.refused.includes(modelsCallId(result.id)))) return;
  for (const text of result.texts) if (!isOwnError(text)) wire.mark(session.key, text, call.tool);
}

export function noteStranger(text: string, session: Session, { wire }: State): void {
  wire.mark(session.key, text);
  const mark = digest(headOf(text));
  if (!session.strangers.includes(mark)) session.strangers = [...session.strangers, mark].slice(-MAX_STRANGERS);
}
