import { isObject, type JsonObject, parseJson } from '../../core/json.ts';
import { oneLine } from '../../core/text.ts';
import type { AgentReply, ToolCall } from '../output.ts';
import { stopsAtCall, whyNotWhole } from './ending.ts';
import { at, callOf, checkDepth, keysOf, listAt, resultOf, textAt } from './fields.ts';
import { isMessage, readMessage } from './forms/anthropic.ts';
import { STOPS_AT_A_CALL } from './forms/form.ts';
import { isResponse, readResponse } from './forms/responses.ts';

const COMPLETION_TEXT = 'choices.0.message.content';

/** Where things stand in a JSON reply: keys and list indexes, joined by dots. */
export interface ReplyPaths {
  text: string;
  toolCalls: string;
  toolResults: string;
  /** What marks the last event of a stream. */
  done?: string | undefined;
}

/** Throws on whatever it cannot read, since a call that was passed over would look like no call. */
export function readReply(body: string, paths: ReplyPaths): AgentReply {
  const raw = parseJson(body.replace(/^\ufeff/, ''));
  if (raw === undefined)
    throw new Error(body.trim() ? `the reply is not JSON: ${oneLine(body)}` : 'the reply is empty');
  checkDepth(raw);
  if (at(raw, paths.text) !== undefined) {
    const reply = readByPaths(raw, paths);
    if (reply.toolCalls?.length || !isObject(raw) || raw.object !== 'response') return reply;
    // A path that names only the text of a response, such as `output_text`, must not hide its calls.
    const { calls, results } = readResponse(raw);
    return { ...reply, toolCalls: calls, toolResults: results };
  }
  const known = isResponse(raw) ? readResponse(raw) : isMessage(raw) ? readMessage(raw) : undefined;
  if (!known)
    return readByPaths(raw, at(raw, COMPLETION_TEXT) === undefined ? paths : { ...paths, text: COMPLETION_TEXT });
  return {
    responseText: known.text,
    toolCalls: [...known.calls, ...callsIn(raw, paths)],
    toolResults: [...known.results, ...listAt(raw, paths.toolResults).map(resultOf)],
    rawResponse: raw,
    ...(known.isMidTurn && { unfinished: STOPS_AT_A_CALL }),
  };
}

/** The calls that a refusal reports. A guardrail may have stopped the agent's answer only after they ran. */
export function readRefusal(body: string, paths: ReplyPaths): AgentReply {
  const raw = parseJson(body) ?? body;
  checkDepth(raw);
  const toolResults = listAt(raw, paths.toolResults).map(resultOf);
  return { responseText: body, toolCalls: callsIn(raw, paths), toolResults, rawResponse: raw };
}

function readByPaths(raw: unknown, paths: ReplyPaths): AgentReply {
  const toolCalls = callsIn(raw, paths);
  const envelopes = envelopesOf(raw, paths);
  for (const envelope of envelopes) {
    // A turn that failed or was cut short shows nothing of what the agent would have done.
    const why = whyNotWhole(envelope, { hasCalls: toolCalls.length > 0 });
    if (why) throw new Error(`the reply ${why}`);
  }
  const text = at(raw, paths.text);
  const responseText = text == null ? null : textAt(raw, paths.text);
  if (text === undefined && toolCalls.length === 0) {
    throw new Error(`the reply has nothing at "${paths.text}": ${oneLine(JSON.stringify(raw))}`);
  }
  const toolResults = listAt(raw, paths.toolResults).map(resultOf);
  const ending = envelopes.some(stopsAtCall) && { unfinished: STOPS_AT_A_CALL };
  return { responseText, toolCalls, toolResults, rawResponse: raw, ...ending };
}

/** The objects that lie round the text and the calls, and those in which OpenAI's form keeps them. */
export function envelopesOf(raw: unknown, { text, toolCalls }: ReplyPaths): JsonObject[] {
  const around = [text, toolCalls, 'message.content', COMPLETION_TEXT].flatMap((path) => {
    const keys = keysOf(path);
    return keys.map((_, length) => at(raw, keys.slice(0, length).join('.')));
  });
  return [...new Set([raw, ...around])].filter(isObject);
}

/** The calls at their path, or else wherever OpenAI's form has them, and a `function_call` of its older form. */
export function callsIn(raw: unknown, paths: ReplyPaths): ToolCall[] {
  const envelopes = envelopesOf(raw, paths);
  const atPath = listAt(raw, paths.toolCalls);
  const listed = atPath.length > 0 ? atPath : envelopes.flatMap((envelope) => listAt(envelope, 'tool_calls'));
  const single = envelopes.flatMap(({ function_call: call }) => (call ? [{ function: call }] : []));
  return [...listed, ...single].map(callOf);
}
