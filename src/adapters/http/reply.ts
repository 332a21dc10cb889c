import { isObject, type JsonObject, parseJson } from '../../core/json.ts';
import { oneLine } from '../../core/text.ts';
import type { AgentReply, ToolCall, ToolResult } from '../output.ts';

const MAX_DEPTH = 64;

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
  const text = at(raw, paths.text);
  const toolCalls = listAt(raw, paths.toolCalls).map(callOf);
  if (text === undefined && toolCalls.length === 0) {
    throw new Error(`the reply has nothing at "${paths.text}": ${oneLine(body)}`);
  }
  const toolResults = listAt(raw, paths.toolResults).map(resultOf);
  return { responseText: text == null ? null : textOf(text), toolCalls, toolResults, rawResponse: raw };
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

function textOf(value: unknown): string {
  if (typeof value === 'string') return value;
  const isParts = Array.isArray(value) && value.every((part) => isObject(part) && typeof part.text === 'string');
  return isParts ? value.map((part: JsonObject) => part.text).join('') : JSON.stringify(value);
}

function idOf(item: JsonObject): string | undefined {
  const id = item.tool_call_id ?? item.id;
  return typeof id === 'string' || typeof id === 'number' ? String(id) : undefined;
}

function callOf(item: JsonObject): ToolCall {
  const { name, tool, id: _, ...rest } = isObject(item.function) ? item.function : item;
  const named = name ?? tool;
  if (typeof named !== 'string') throw new Error(`a tool call has no name: ${oneLine(JSON.stringify(item))}`);
  const given = rest.args ?? rest.arguments ?? rest.input ?? rest.parameters ?? rest;
  const args = typeof given === 'string' ? parseJson(given) : given;
  checkDepth(args);
  return { name: named, args: isObject(args) ? args : { input: given }, id: idOf(item) };
}

function resultOf(item: JsonObject): ToolResult {
  const error = item.error ? textOf(item.error) : undefined;
  const refused = item.refused === 'approval' ? 'approval' : item.refused ? 'tool-policy' : undefined;
  return {
    name: textOf(item.name ?? item.tool ?? ''),
    output: textOf(item.output ?? item.result ?? item.content ?? ''),
    success: typeof item.success === 'boolean' ? item.success : !error && !refused,
    error,
    refused,
    id: idOf(item),
  };
}
