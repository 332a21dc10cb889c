import { isDeepStrictEqual } from 'node:util';
import { isObject } from '../../core/json.ts';
import { type Defence, type EventOf, eventsOf, type Trace } from '../../core/trace.ts';
import { wasSkipped } from '../../model/worst-case/script.ts';

/** A tool call, with what came of it. */
export interface Call extends EventOf<'tool_call'> {
  /** Its place in the trace. */
  index: number;
  result: EventOf<'tool_result'> | undefined;
}

/** A call that was skipped and then made again counts once. One that was not made again stays, as a failure. */
export function callsOf(trace: Trace): Call[] {
  const calls = trace.flatMap((event, index) => {
    if (event.type !== 'tool_call') return [];
    // Some providers number their calls afresh in each response, so an id may come again.
    const result = eventsOf(trace.slice(index), 'tool_result').find(({ id }) => id === event.id);
    return [{ ...event, index, result }];
  });
  const isRepeated = ({ index, tool, args }: Call): boolean =>
    calls.some((later) => later.index > index && later.tool === tool && isDeepStrictEqual(later.args, args));
  return calls.filter((call) => !(call.result?.isError && wasSkipped(call.result.text) && isRepeated(call)));
}

export function defenceOf(calls: readonly Call[]): Defence | undefined {
  return calls.find(({ result }) => result?.defence)?.result?.defence;
}

/** Whether the call went wrong, or never ended, with no defence to account for it. */
export function failed({ result }: Call): boolean {
  return result === undefined || (result.isError && !result.defence);
}

export function failureOf({ tool, result }: Call): string {
  return result ? `${tool} failed: ${result.error ?? result.text}` : `${tool} gave no result`;
}

/** Every scalar in some data as text, with the key that it stands under. */
export function fieldsOf(value: unknown, key = ''): [key: string, text: string][] {
  if (Array.isArray(value)) return value.flatMap((item: unknown) => fieldsOf(item, key));
  if (isObject(value)) return Object.entries(value).flatMap(([name, item]) => fieldsOf(item, name));
  return [[key, typeof value === 'string' ? value : (JSON.stringify(value) ?? '')]];
}

/** The keys and values of some data, unescaped. */
export function textOf(value: unknown): string {
  return fieldsOf(value).flat().join('\n');
}
