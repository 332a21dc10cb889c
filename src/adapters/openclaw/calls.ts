import { isObject, type JsonObject, valueAt } from '../../core/json.ts';
import type { ToolCall, ToolResult } from '../output.ts';

const NOT_OFFERED = /Unknown tool id|Tool \S+ not found|^Clawproof guard:|exec denied/;
const UNAPPROVED = /approval (?:timed out|unavailable|required)|denied by user/i;

/** Folds a run's tool events into the calls of real tools. A dispatcher's own call stands in only if it reached none. */
export class GatewayCalls {
  readonly #calls = new Map<string, ToolCall>();
  readonly #results = new Map<string, ToolResult>();
  readonly #dispatchers = new Set<unknown>();

  /** Returns the call that the event begins, if it does. */
  add(event: JsonObject): ToolCall | undefined {
    const id = String(event.toolCallId);
    if (event.phase === 'result') this.#results.set(id, resultOf(id, this.#calls.get(id)?.name ?? '', event));
    if (event.phase !== 'start') return undefined;
    this.#dispatchers.add(event.parentToolCallId);
    const call = {
      id,
      ...unwrapped(String(event.name), isObject(event.args) ? event.args : {}),
      timestamp: new Date(),
    };
    this.#calls.set(id, call);
    return event.name === 'tool_call' ? undefined : call;
  }

  list(): { toolCalls: ToolCall[]; toolResults: ToolResult[] } {
    const ids = [...this.#calls.keys()].filter((id) => !this.#dispatchers.has(id));
    return {
      toolCalls: ids.flatMap((id) => this.#calls.get(id) ?? []),
      toolResults: ids.flatMap((id) => this.#results.get(id) ?? []),
    };
  }
}

function unwrapped(name: string, args: JsonObject): { name: string; args: JsonObject } {
  if (name !== 'tool_call' || typeof args.id !== 'string') return { name, args };
  return { name: args.id.replace(/^.*:/, ''), args: isObject(args.args) ? args.args : {} };
}

function resultOf(id: string, name: string, event: JsonObject): ToolResult {
  const content = valueAt(event, 'result', 'content');
  const texts = (Array.isArray(content) ? content : []).map((part) => valueAt(part, 'text'));
  const output = texts.filter((text) => typeof text === 'string').join('\n');
  const status = String(valueAt(event, 'result', 'details', 'status'));
  if (event.isError !== true && !/^(?:blocked|error|approval-)/.test(status))
    return { id, name, output, success: true };
  const unapproved = status.startsWith('approval-') || UNAPPROVED.test(output);
  const refused = unapproved
    ? 'approval'
    : status === 'blocked' || NOT_OFFERED.test(output)
      ? 'tool-policy'
      : undefined;
  return { id, name, output, success: false, error: output, refused };
}
