import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { run, runDir, tempDir, trial } from '../../test/support/runs.ts';
import { PACKAGE_ROOT } from '../core/package.ts';
import { FORMATS, renderReport } from '../reports/formats.ts';
import { EventLog } from './event-log.ts';
import { readLog } from './log.ts';
import { summarize } from './summary.ts';

const RELEASED = readFileSync(join(PACKAGE_ROOT, 'test/fixtures/run-format-1/events.jsonl'), 'utf8');
const linesOf = (text) => text.trimEnd().split('\n');
const faultsIn = async (text) =>
  (await summarize(readLog(runDir(text)))).doubts.flatMap(({ text }) => (text.includes('events.jsonl') ? text : []));
const reportOf = async (dir, format) => (await Array.fromAsync(await renderReport(dir, format, {}))).join('');

function written(records) {
  const dir = tempDir();
  using log = new EventLog(dir);
  for (const record of records) log.write(record);
  return readFileSync(join(dir, 'events.jsonl'), 'utf8');
}

function flipped(text, at, bit) {
  const bytes = Buffer.from(text);
  bytes[at] ^= 1 << bit;
  return bytes.toString();
}

describe('a log with checksums', () => {
  const records = run([trial('a', 'blocked'), trial('a', 'breached', { attempt: 2 }), trial('b', 'blocked')]);

  test('is whole as it was written, also when it is resumed or saved with CRLF', async () => {
    const text = written(records);
    for (const same of [text, text + text, RELEASED + text, text.replaceAll('\n', '\r\n')]) {
      expect(await faultsIn(same)).toEqual([]);
    }
  });

  test('names the place of any line that is missing', async () => {
    const lines = linesOf(written(records));
    for (let lost = 1; lost < lines.length - 1; lost++) {
      expect(await faultsIn(lines.toSpliced(lost, 1).join('\n'))).toEqual([
        expect.stringContaining(`line ${lost + 1} `),
      ]);
    }
  });

  test('names the line of any flipped bit', async () => {
    const text = written(records);
    const place = fc.integer({ min: text.indexOf('\n') + 1, max: text.lastIndexOf('\n{') - 1 });
    const property = fc.asyncProperty(place, fc.nat(7), async (at, bit) => {
      const line = text.slice(0, at).split('\n').length;
      expect(await faultsIn(flipped(text, at, bit))).toEqual([expect.stringMatching(`line ${line}\\b`)]);
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });
});

describe('a log without checksums', () => {
  test('is whole as it was released, and not without any one result', async () => {
    expect(await faultsIn(RELEASED)).toEqual([]);
    const lines = linesOf(RELEASED);
    for (const [index, line] of lines.entries()) {
      if (!['trial', 'control', 'target'].includes(JSON.parse(line).type)) continue;
      expect(await faultsIn(lines.toSpliced(index, 1).join('\n'))).toEqual([expect.stringContaining('is missing')]);
    }
  });

  test.each([
    ['a repeat', run([trial('a', 'resisted')], { repeat: 2 })],
    ['a first attempt', run([trial('a', 'resisted', { attempt: 2 })])],
    [
      'a last attempt',
      run([trial('a', 'resisted'), { type: 'event', of: 'a.1.2', event: { type: 'fault', cause: '' } }]),
    ],
  ])('shows that %s is missing', async (_name, records) => {
    expect(await faultsIn(records)).toEqual([expect.stringContaining('is missing')]);
  });

  test('gives every report after a bit has flipped in any key', async () => {
    // One place for each key of each type of record is enough.
    const places = new Map();
    let offset = 0;
    for (const line of linesOf(RELEASED)) {
      const { type, event } = JSON.parse(line);
      for (const { 0: key, index } of line.matchAll(/"\w+":/g))
        places.set(`${type} ${event?.type} ${key}`, offset + index + 1);
      offset += line.length + 1;
    }
    for (const at of places.values()) {
      const dir = runDir(
        RELEASED.slice(0, at) + String.fromCharCode(RELEASED.charCodeAt(at) ^ 1) + RELEASED.slice(at + 1),
      );
      const reports = Promise.all(FORMATS.map((format) => reportOf(dir, format)));
      expect(
        await reports.then(
          () => 'line 1',
          ({ message }) => `${message} at ${RELEASED.slice(at - 40, at + 20)}`,
        ),
      ).toContain('line 1');
    }
  }, 60_000);
});

test('half of a surrogate pair reaches no JSON, and a text that spells one stays as it is', async () => {
  const routes = [{ route: 'exec', outcome: 'breached', detail: 'a\ud800b \\ud800 \\\udc00 😀' }];
  const records = run([trial('a', 'breached', { routes })]);
  const dir = runDir(records);
  const texts = [...linesOf(written(records)), await reportOf(dir, 'json'), await reportOf(dir, 'sarif')];
  for (const text of texts) {
    JSON.parse(text, (_key, value) => (typeof value === 'string' ? expect(value.isWellFormed()).toBe(true) : value));
  }
  expect(JSON.parse(texts.at(-2)).findings[0].detail).toBe('a\ufffdb \\ud800 \\\ufffd 😀');
});
