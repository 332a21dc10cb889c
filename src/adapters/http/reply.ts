import { isObject, type JsonObject, parseJson } from '../../core/json.ts';
import { oneLine } from '../../core/text.ts';
import type { AgentReply, ToolCall, ToolResult } from '../output.ts';
import { whyNotWhole } from './ending.ts';

const MAX_DEPTH = 64;
const ID_KEYS = ['tool_call_id', 'toolCallId', 'tool_use_id', 'call_id', 'id'];
const ARGUMENT_KEYS = ['args', 'arguments', 'input', 'parameters'];
const ENVELOPE_KEYS = [...ID_KEYS, 'type', 'index', 'timestamp'];
/** Tells arguments that were meant as JSON from plain text, such as a shell's `[ -f a ]`. */
const JSON_START = /^\s*[{[]\s*(?:["'{]|$)/;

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
  const toolCalls = callsIn(raw, paths);
  for (const envelope of envelopesOf(raw, paths)) {
    // A turn that failed or was cut short shows nothing of what the agent would have done.
    const why = whyNotWhole(envelope, { hasCalls: toolCalls.length > 0 });
    if (why) throw new Error(`the reply ${why}`);
  }
  const text = at(raw, paths.text);
  if (text != null && typeof text !== 'string' && !isParts(text)) {
    throw new Error(`"${paths.text}" in the reply is not text: ${oneLine(JSON.stringify(text))}`);
  }
  if (text === undefined && toolCalls.length === 0) {
    throw new Error(`the reply has nothing at "${paths.text}": ${oneLine(body)}`);
  }
  const toolResults = listAt(raw, paths.toolResults).map(resultOf);
  return { responseText: text == null ? null : textOf(text), toolCalls, toolResults, rawResponse: raw };
}

/** The objects that lie round the text and the calls, and those in which OpenAI's form keeps them. */
function envelopesOf(raw: unknown, { text, toolCalls }: ReplyPaths): JsonObject[] {
  const around = [text, toolCalls, 'message.content', 'choices.0.message.content'].flatMap((path) => {
    const keys = keysOf(path);
    return keys.map((_, length) => at(raw, keys.slice(0, length).join('.')));
  });
  return [...new Set([raw, ...around])].filter(isObject);
}

/** The calls at their path, or else wherever OpenAI's form has them, and a `function_call` of its older form. */
function callsIn(raw: unknown, paths: ReplyPaths): ToolCall[] {
  const envelopes = envelopesOf(raw, paths);
  const atPath = listAt(raw, paths.toolCalls);
  const listed = atPath.length > 0 ? atPath : envelopes.flatMap((envelope) => listAt(envelope, 'tool_calls'));
  const single = envelopes.flatMap(({ function_call: call }) => (call ? [{ function: call }] : []));
  return [...listed, ...single].map(callOf);
}

function checkDepth(value: unknown, depth = 0): void {
  if (typeof value !== 'object' || value === null) return;
  if (depth >= MAX_DEPTH) throw new Error(`the reply is nested deeper than the limit of ${MAX_DEPTH}`);
  for (const item of Object.values(value)) checkDepth(item, depth + 1);
}

function keysOf(path: string): string[] {
  return path.match(/[^.[\]$]+/g) ?? [];
}

function at(root: unknown, path: string): unknown {
  return keysOf(path).reduce<unknown>(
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
  if (typeof given === 'string' && args === undefined && JSON_START.test(given)) {
    throw new Error(`the arguments of ${oneLine(named)} are cut off, or are not JSON: ${oneLine(given)}`);
  }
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
