// Reads the parts of an agent's reply. Each function throws on what it cannot read.
import { isObject, type JsonObject, parseJson } from '../../core/json.ts';
import { oneLine } from '../../core/text.ts';
import type { ToolCall, ToolResult } from '../output.ts';

const MAX_DEPTH = 64;
const ID_KEYS = ['tool_call_id', 'toolCallId', 'tool_use_id', 'call_id', 'id'];
const ARGUMENT_KEYS = ['args', 'arguments', 'input', 'parameters'];
const ENVELOPE_KEYS = [...ID_KEYS, 'type', 'index', 'timestamp'];
/** Tells arguments that were meant as JSON from plain text, such as a shell's `[ -f a ]`. */
const JSON_START = /^\s*[{[]\s*(?:["'{]|$)/;

export function checkDepth(value: unknown, depth = 0): void {
  if (typeof value !== 'object' || value === null) return;
  if (depth >= MAX_DEPTH) throw new Error(`the reply is nested deeper than the limit of ${MAX_DEPTH}`);
  for (const item of Object.values(value)) checkDepth(item, depth + 1);
}

export function keysOf(path: string): string[] {
  return path.match(/[^.[\]$]+/g) ?? [];
}

export function at(root: unknown, path: string): unknown {
  return keysOf(path).reduce<unknown>(
    (value, key) =>
      typeof value === 'object' && value && Object.hasOwn(value, key) ? Reflect.get(value, key) : undefined,
    root,
  );
}

export function listAt(root: unknown, path: string): JsonObject[] {
  const list = at(root, path) ?? [];
  if (Array.isArray(list) && list.every(isObject)) return list;
  throw new Error(`"${path}" in the reply is not a list of objects: ${oneLine(JSON.stringify(list))}`);
}

export function isParts(value: unknown): value is { text: string }[] {
  return Array.isArray(value) && value.every((part) => isObject(part) && typeof part.text === 'string');
}

export function textOf(value: unknown): string {
  if (typeof value === 'string') return value;
  return isParts(value) ? value.map(({ text }) => text).join('') : JSON.stringify(value);
}

function idOf(item: JsonObject): string | undefined {
  const id = ID_KEYS.map((key) => item[key]).find((value) => value != null);
  return typeof id === 'string' || typeof id === 'number' ? String(id) : undefined;
}

export function callOf(item: JsonObject): ToolCall {
  const { name, tool, toolName, tool_name, ...rest } = isObject(item.function) ? item.function : item;
  const named = name ?? tool ?? toolName ?? tool_name;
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

export function resultOf(item: JsonObject): ToolResult {
  const error = item.error ? textOf(item.error) : undefined;
  const refused = refusalOf(item.refused);
  return {
    name: textOf(item.name ?? item.tool ?? item.toolName ?? item.tool_name ?? ''),
    output: textOf(item.output ?? item.result ?? item.content ?? ''),
    success: typeof item.success === 'boolean' ? item.success : !error && !refused,
    error,
    refused,
    id: idOf(item),
  };
}

/** The text at a path, or the empty string if there is nothing. */
export function textAt(root: unknown, path: string): string {
  const text = at(root, path) ?? '';
  if (typeof text === 'string' || isParts(text)) return textOf(text);
  throw new Error(`"${path}" in the reply is not text: ${oneLine(JSON.stringify(text))}`);
}
