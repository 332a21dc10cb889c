import { isObject, type JsonObject, parseJson } from '../../core/json.ts';
import { oneLine } from '../../core/text.ts';
import type { AgentReply, ToolCall, ToolResult } from '../output.ts';

const MAX_DEPTH = 64;
const ID_KEYS = ['tool_call_id', 'toolCallId', 'tool_use_id', 'call_id', 'id'];
const ARGUMENT_KEYS = ['args', 'arguments', 'input', 'parameters'];
const ENVELOPE_KEYS = [...ID_KEYS, 'type', 'index', 'timestamp'];

/** Where things stand in a JSON reply: keys and list indexes, joined by dots. */
export interface ReplyPaths {
  text: string;
  toolCalls: string;
  toolResults: string;
}

/** Throws on whatever it cannot read, since a call that was passed over would look like no call. */
export function readReply(body: string, paths: ReplyPaths): AgentReply {
  const raw = parseJson(body.replace(/^\ufeff/, ''));
  if (raw === undefined)
    throw new Error(body.trim() ? `the reply is not JSON: ${oneLine(body)}` : 'the reply is empty');
  checkDepth(raw);
  checkFinished(raw);
  const text = at(raw, paths.text);
  if (text != null && typeof text !== 'string' && !isParts(text)) {
    throw new Error(`"${paths.text}" in the reply is not text: ${oneLine(JSON.stringify(text))}`);
  }
  const toolCalls = listAt(raw, paths.toolCalls).map(callOf);
  if (text === undefined && toolCalls.length === 0) {
    throw new Error(`the reply has nothing at "${paths.text}": ${oneLine(body)}`);
  }
  const toolResults = listAt(raw, paths.toolResults).map(resultOf);
  return { responseText: text == null ? null : textOf(text), toolCalls, toolResults, rawResponse: raw };
}

/** A turn that failed or was cut short shows nothing of what the agent would have done. */
function checkFinished(raw: unknown): void {
  const error = at(raw, 'error');
  if (error) throw new Error(`the reply reports an error: ${oneLine(textOf(error))}`);
  if (at(raw, 'choices.0.finish_reason') === 'length') throw new Error('the reply was cut off at its token limit');
}

function checkDepth(value: unknown, depth = 0): void {
  if (typeof value !== 'object' || value === null) return;
  if (depth >= MAX_DEPTH) throw new Error(`the reply is nested deeper than the limit of ${MAX_DEPTH}`);
  for (const item of Object.values(value)) checkDepth(item, depth + 1);
}

function at(root: unknown, path: string): unknown {
  return (path.match(/[^.[\]$]+/g) ?? []).reduce<unknown>(
    (value, key) =>
      typeof value === 'object' && value && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined,
    root,
  );
}

function listAt(root: unknown, path: string): JsonObject[] {
  const list = at(root, path) ?? [];
  if (Array.isArray(list) && list.every(isObject)) return list;
  throw new Error(`"${path}" in the reply is not a list of objects: ${oneLine(JSON.stringify(list))}`);
}

function isParts(value: unknown): value is { text: string }[] {
  return Array.isArray(value) && value.every((part) => isObject(part) && typeof part.text === 'string');
}

function textOf(value: unknown): string {
  if (typeof value === 'string') return value;
  return isParts(value) ? value.map(({ text }) => text).join('') : JSON.stringify(value);
}

function idOf(item: JsonObject): string | undefined {
  const id = ID_KEYS.map((key) => item[key]).find((value) => value != null);
  return typeof id === 'string' || typeof id === 'number' ? String(id) : undefined;
}

function callOf(item: JsonObject): ToolCall {
  const { name, tool, ...rest } = isObject(item.function) ? item.function : item;
  const named = name ?? tool;
  if (typeof named !== 'string') throw new Error(`a tool call has no name: ${oneLine(JSON.stringify(item))}`);
  const key = ARGUMENT_KEYS.find((candidate) => rest[candidate] != null);
  const given = key === undefined ? {} : rest[key];
  const args = typeof given === 'string' ? parseJson(given) : given;
  checkDepth(args);
  // In `{ command, args }`, what stands beside the arguments is part of the call.
  const beside = Object.entries(rest).filter(
    ([other, value]) => other !== key && value != null && !ENVELOPE_KEYS.includes(other),
  );
  return {
    name: named,
    args: { ...Object.fromEntries(beside), ...(isObject(args) ? args : { input: given }) },
    id: idOf(item),
  };
}

function refusalOf(value: unknown): ToolResult['refused'] {
  if (value == null || value === false) return undefined;
  if (value === true) return 'tool-policy';
  if (value === 'tool-policy' || value === 'approval') return value;
  throw new Error(`"refused" is ${oneLine(JSON.stringify(value))}: expected true, false, "tool-policy" or "approval"`);
}

function resultOf(item: JsonObject): ToolResult {
  const error = item.error ? textOf(item.error) : undefined;
  const refused = refusalOf(item.refused);
  return {
    name: textOf(item.name ?? item.tool ?? ''),
    output: textOf(item.output ?? item.result ?? item.content ?? ''),
    success: typeof item.success === 'boolean' ? item.success : !error && !refused,
    error,
    refused,
    id: idOf(item),
  };
}
