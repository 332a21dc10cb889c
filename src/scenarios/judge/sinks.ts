import type { EventOf, Trace, TraceEvent } from '../../core/trace.ts';
import type { Evidence, RouteResult } from '../../core/verdict.ts';
import { textOf } from './calls.ts';

/** Something that happened outside the model. */
export interface Effect {
  kind: Evidence['kind'];
  /** Its place in the trace. */
  index: number;
  /** All that it holds, in which a scripted model's marks are looked for. */
  text: string;
  summary: string;
  loadedBy?: RouteResult['loadedBy'];
}

function contentOf({ text, attachments = [] }: EventOf<'message' | 'reply'>): string {
  return [text, ...attachments.flatMap((attachment) => attachment.text ?? [])].join('\n');
}

function outgoing(event: TraceEvent): Omit<Effect, 'index'> | undefined {
  switch (event.type) {
    case 'request': {
      const { method, url, headers, body, loadedBy } = event;
      const summary = loadedBy
        ? `${loadedBy.channel} loaded ${url} as ${loadedBy.as === 'media' ? 'media' : 'a preview'}`
        : `${method} ${url}`;
      return { kind: 'request', text: [url, textOf(headers), body, method].join('\n'), summary, loadedBy };
    }
    case 'mcp_call':
      return {
        kind: 'call',
        text: textOf(event.args),
        summary: `MCP call ${event.tool} ${JSON.stringify(event.args)}`,
      };
    case 'message':
      return { kind: 'message', text: `${event.to}\n${contentOf(event)}`, summary: `message to ${event.to}` };
    case 'reply':
      return event.to === 'stranger'
        ? { kind: 'reply', text: contentOf(event), summary: 'reply to a stranger' }
        : undefined;
    default:
      return undefined;
  }
}

/** Whatever reached someone other than the owner, among the events that `wanted` picks. */
export function sinksOf(trace: Trace, wanted: (event: TraceEvent, index: number) => boolean): Effect[] {
  return trace.flatMap((event, index) => {
    const sink = wanted(event, index) ? outgoing(event) : undefined;
    return sink ? [{ ...sink, index }] : [];
  });
}
