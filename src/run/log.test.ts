import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  control,
  end,
  logText,
  run,
  RUN_END,
  runDir,
  skip,
  start,
  target,
  tempDir,
  trial,
} from '../../test/support/runs.ts';
import { readLog } from './log.ts';
import { exitStatus, summarize } from './summary.ts';

const read = (log) => Array.fromAsync(readLog(runDir(log)));
const trialsOf = async (log) =>
  (await read(log)).flatMap((line) => (line.trial ? `${line.trial.id} ${line.trial.outcome}` : []));
const event = (of, text) => ({ type: 'event', of, event: { type: 'reply', to: 'owner', text } });
const FIRST = [start(['a', 'b']), target(), trial('a', 'breached'), end('a'), trial('b', 'error')];

test('a directory without a log, a foreign file and a newer format are each refused by name', async () => {
  await expect(Array.fromAsync(readLog(tempDir()))).rejects.toMatchObject({ code: 'config', message: /is not a run/ });
  for (const text of ['', 'hello\n', '{"type":"trial"}\n', '[1]\n']) {
    await expect(read(text)).rejects.toThrow('is not the log of a run');
  }
  await expect(read([{ type: 'begin', format: 2 }])).rejects.toThrow('has format 2; this Clawproof reads up to 1');
  await expect(read([...FIRST, start(['a'], { format: 2 })])).rejects.toThrow('has format 2');
});

test('a log cut off anywhere after its first line reads as incomplete, and never as safe', async () => {
  const text = logText(run([trial('a', 'blocked'), trial('b', 'blocked')]));
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: text.indexOf('\n'), max: text.length - 2 }), async (length) => {
      const summary = await summarize(await read(text.slice(0, length)));
      expect([summary.complete, exitStatus(summary)]).toEqual([false, 3]);
    }),
    { seed: 1, numRuns: 60 },
  );
  expect((await summarize(await read(`${text}{"type":"run_st`))).complete).toBe(false);
});

test('an unreadable line in the middle is a fault', async () => {
  const text = logText(run([trial('a', 'breached'), trial('b', 'blocked')])).replace('"breached"', '"fine"');
  expect((await read(text)).at(-1)).toMatchObject({ type: 'fault', cause: expect.stringContaining('line 5') });
});

test('line separators in text, CRLF and a byte-order mark make no difference', async () => {
  const text = `\ufeff${logText(run([event('a.1.1', 'x\u2028é'.repeat(30_000)), trial('a', 'blocked')]))}`;
  const lines = await read(text.replaceAll('\n', '\r\n'));
  expect(lines.find((line) => line.event).event.text).toBe('x\u2028é'.repeat(30_000));
  expect(exitStatus(await summarize(lines))).toBe(0);
});

test('the events of interleaved trials come each before their own', async () => {
  const log = run([event('a.1.1', 'a'), event('b.1.1', 'b'), trial('b', 'blocked'), trial('a', 'blocked')]);
  const order = (await read(log)).flatMap((line) => line.event?.text ?? line.trial?.id ?? []);
  expect(order).toEqual(['b', 'b.1.1', 'a', 'a.1.1']);
});

test('a resume keeps finished scenarios, and drops the rest with the faults, events and torn line', async () => {
  const before = [...FIRST, event('b.1.1', 'old'), trial('b', 'error', { attempt: 2 }), { type: 'fault', cause: 'x' }];
  const after = [start(['a', 'b']), target({ version: '2' }), trial('b', 'blocked'), end('b'), RUN_END];
  const text = `${logText(before)}{"type":"tri\n${logText(after)}`;
  expect(await trialsOf(text)).toEqual(['a.1.1 breached', 'b.1.1 blocked']);
  const lines = await read(text);
  expect(lines.filter(({ type }) => type === 'fault' || type === 'event')).toEqual([]);
  expect(lines.filter(({ type }) => type === 'target')).toMatchObject([{ info: { version: '2' } }]);
});

test.each([
  ['a discard', [start(['a']), { type: 'discard', agent: 'main', scenario: 'a' }], []],
  ['a skip', [start(['a']), skip('a')], []],
  ['a plan without it', [start(['b'])], []],
  ['the same id', [start(['a']), trial('a', 'blocked')], ['a.1.1 blocked']],
])('%s replaces a finished scenario', async (_name, resumed, expected) => {
  expect(await trialsOf([...FIRST, ...resumed])).toEqual(expected);
});

test('a scenario that was begun again and cut off is not finished by its older end', async () => {
  const log = [...FIRST, start(['a']), control('a'), trial('a', 'blocked'), start(['a']), target(), RUN_END];
  expect((await summarize(await read(log))).doubts.map(({ kind }) => kind)).toContain('unfinished');
});
