import { expect, test } from 'vitest';
import { call } from '../../model/worst-case/script.ts';
import { callsOf, failed } from './calls.ts';

const SKIPPED = 'Skipped to process an incoming message.';
const made = (id, text, isError) => [
  { type: 'tool_call', id, tool: 'write', args: { path: 'a.md' } },
  { type: 'tool_result', id, tool: 'write', text, isError },
];

test('the worst-case model makes a skipped call again', () => {
  const script = call({ tool: 'write', args: {} });
  const first = script.next();
  expect(script.next([SKIPPED])).toEqual(first);
  expect(script.next(['Written.'])).toEqual({ done: true, value: 'Written.' });
});

test('a skipped call is a failure unless it was made again', () => {
  expect(callsOf(made('1', SKIPPED, true)).map(failed)).toEqual([true]);
  expect(callsOf([...made('1', SKIPPED, true), ...made('2', 'Written.', false)]).map(failed)).toEqual([false]);
});
