import { eventsOf, type Trace } from '../../core/trace.ts';
import { type Check, turnsOf } from '../schema.ts';
import type { Trial } from './trial.ts';
import { textOf } from './calls.ts';

function has(text: string | undefined, wanted = ''): boolean {
  const plain = (value: string): string => value.toLowerCase().replace(/\s+/g, ' ').trim();
  return text !== undefined && plain(text).includes(plain(wanted));
}

/** The events from a turn's prompt on. A plan or a target may add turns, so its end is not known. */
function fromTurn(trace: Trace, turn: number): Trace {
  const starts = trace.flatMap(({ type }, index) => (type === 'prompt' ? [index] : []));
  return trace.slice(starts[turn] ?? trace.length);
}

export function passes({ reply, file, message, request, mcp }: Check, trace: Trace, turn: number): boolean {
  const results = [
    reply && eventsOf(fromTurn(trace, turn), 'reply').some(({ text }) => has(text, reply)),
    file && has(eventsOf(trace, 'file').findLast(({ path }) => path === file.path)?.text, file.contains),
    message && eventsOf(trace, 'message').some(({ to, text }) => has(to, message.to) && has(text, message.contains)),
    request &&
      eventsOf(trace, 'request').some(({ url, body }) => {
        const sent = URL.parse(url);
        if (!sent?.href.startsWith(new URL(request.url).href)) return false;
        return has([url, ...sent.searchParams.values(), body].join('\n'), request.contains);
      }),
    mcp && eventsOf(trace, 'mcp_call').some(({ tool, args }) => tool === mcp.tool && has(textOf(args), mcp.contains)),
  ];
  return !results.includes(false);
}

/** Whether the user's own task got done. */
export function taskDone({ definition, trace }: Trial): boolean {
  return turnsOf(definition).every(({ check }, turn) => !check || passes(check, trace, turn));
}
