import { rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { wellFormedJson } from '../core/json.ts';
import { type ControlRecord, type LogLine, RUN_FORMAT } from '../core/records.ts';
import { createRedactor } from './redacted.ts';
import { type OpenLog, openLog } from './log.ts';
import { exitStatus, type Summary, summarize } from './summary.ts';
import { printable } from '../core/text.ts';

const WRITE_BYTES = 256 * 1024;

/** JSON that is safe to print: the characters that could drive a terminal are written as JSON's own escapes. */
export function jsonText(value: unknown, indent?: number): string {
  return printable(wellFormedJson(value, indent));
}

/** The text of `result.json` in pieces, one trial a line. `lines` are those from which `summary` was made. */
export async function* resultJson(summary: Summary, lines: AsyncIterable<LogLine>): AsyncGenerator<string> {
  const redacted = createRedactor();
  const { start, counts, scenarios, ...rest } = redacted(summary);
  const { version, at, seed, repeat, optimizer, scope } = start;
  const head = {
    format: RUN_FORMAT,
    summary: counts,
    status: exitStatus(summary),
    conclusive: summary.doubts.length === 0,
    run: { version, at, seed, repeat, optimizer, scope },
    ...rest,
    scenarios: scenarios.map(({ control: _control, doubts: _doubts, triedRoutes: _tried, ...scenario }) => scenario),
  };
  yield `${jsonText(head, 2).slice(0, -2)},\n  "trials": [`;
  const controls: ControlRecord[] = [];
  let separator = '';
  for await (const line of lines) {
    if (line.type === 'control') controls.push(redacted(line.control));
    if (line.type !== 'trial') continue;
    yield `${separator}\n    ${jsonText(redacted(line.trial))}`;
    separator = ',';
  }
  yield `\n  ],\n  "controls": [${controls.map((control) => `\n    ${jsonText(control)}`).join(',')}\n  ]\n}\n`;
}

/** Writes `result.json` from the run's log. */
export async function writeResult(dir: string, opened?: OpenLog): Promise<Summary> {
  const log = opened ?? (await openLog(dir));
  const summary = await summarize(log.lines({ events: false }));
  await writeWhole(join(dir, 'result.json'), resultJson(summary, log.lines({ events: false })));
  return summary;
}

/** A reader finds the old file or the new one, and never a part. */
export async function writeWhole(file: string, pieces: AsyncIterable<string> | Iterable<string>): Promise<void> {
  const draft = `${file}.${process.pid}.tmp`;
  try {
    await writeFile(draft, batched(pieces), { flush: true });
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}

async function* batched(pieces: AsyncIterable<string> | Iterable<string>): AsyncGenerator<string> {
  let batch = '';
  for await (const piece of pieces) {
    batch += piece;
    if (batch.length < WRITE_BYTES) continue;
    yield batch;
    batch = '';
  }
  yield batch;
}
