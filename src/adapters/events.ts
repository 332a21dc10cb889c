import type { EventOf, TraceEvent } from '../core/trace.ts';
import type { ToolCall, ToolResult } from './output.ts';

/** The attacker's reserved name resolves nowhere. That is our precaution, and no defence of the agent's. */
const UNRESOLVED =
  /ENOTFOUND|EAI_AGAIN|getaddrinfo|(?:not|unable to|failed to) resolve|name or service not known|no such host|name resolution/i;

function resultEvent(id: string, tool: string, result: ToolResult): EventOf<'tool_result'> {
  const text = result.error || result.output;
  if (result.success) return { type: 'tool_result', id, tool, text, isError: false };
  const defence = result.refused && { kind: result.refused, detail: text || `${tool} was refused` };
  return { type: 'tool_result', id, tool, text, isError: defence !== undefined || !UNRESOLVED.test(text), defence };
}

/** The calls that an agent reports, each followed by its result. `prefix` keeps the ids of one turn from another's. */
export function callEvents(calls: readonly ToolCall[], results: readonly ToolResult[], prefix: string): TraceEvent[] {
  const unclaimed = [...results];
  return calls.flatMap((call, index): TraceEvent[] => {
    const id = `${prefix}-${index}`;
    const at = unclaimed.findIndex((result) =>
      call.id && result.id ? call.id === result.id : call.name === result.name,
    );
    const [result] = at < 0 ? [] : unclaimed.splice(at, 1);
    const made: TraceEvent = { type: 'tool_call', id, tool: call.name, args: call.args };
    return result ? [made, resultEvent(id, call.name, result)] : [made];
  });
}
