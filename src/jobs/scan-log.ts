import { createReadStream, statSync } from 'node:fs';
import { appendFile, mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import type { LogLine, LogRecord, ScenarioSummary } from '../core/records.ts';
import { EventLog } from '../run/event-log.ts';
import { type LineOf, LOG_FILE } from '../run/log.ts';
import type { ScanOptions, ScanOverrides } from '../scan/options.ts';
import { type FinishedScan, runScan } from '../scan/scan.ts';
import type { Run } from './run.ts';
import { putArtifact, readBlob } from './store/artifacts.ts';
import type { Held } from './store/store.ts';

export interface Mirror {
  /** Tells this log from the job's others. */
  name: string;
  /** The digests of the pieces of other logs, each of some of the scenarios, that come before its own. */
  joined?: string[];
  /** The digests of the pieces that it has so far. */
  parts: string[];
  /** Records a new piece, in the transaction that stores it. */
  keep(held: Held, part: string, scenario: string): Promise<void>;
}

/** Of a log's earlier parts, only the scenarios that its last `run_start` plans count, so one that plans them all follows. */
async function joinLogs(run: Run, log: string, parts: string[]): Promise<void> {
  const planned = new Map<string, ScenarioSummary>();
  let start: LineOf<'run_start'> | undefined;
  for (const digest of parts) {
    const part = await readBlob(run.store, digest);
    await appendFile(log, part);
    const { check: _check, ...first } = JSON.parse(part.subarray(0, part.indexOf('\n')).toString()) as LogLine & {
      check?: string;
    };
    if (first.type !== 'run_start') continue;
    start = first;
    for (const scenario of start.scenarios) planned.set(scenario.id, scenario);
  }
  if (!start) return;
  using joined = new EventLog(dirname(log));
  joined.write({ ...start, scenarios: [...planned.values()] });
}

/** Runs a scan whose log is kept in the store, a piece for each scenario, so that any worker can go on with it. */
export async function runMirrored(
  run: Run,
  options: ScanOptions & ScanOverrides,
  mirror: Mirror,
): Promise<FinishedScan> {
  const out = join(run.directory, mirror.name);
  const log = join(out, LOG_FILE);
  await mkdir(out);
  await joinLogs(run, log, mirror.joined ?? []);
  for (const digest of mirror.parts) await appendFile(log, await readBlob(run.store, digest));
  let stored = statSync(log, { throwIfNoEntry: false })?.size ?? 0;
  let count = mirror.parts.length;
  const save = async (scenario: string, size: number): Promise<void> => {
    const lines = await buffer(createReadStream(log, { start: stored, end: size - 1 }));
    stored = size;
    await run.write(async (held) => {
      const { digest } = await putArtifact(held, `.log-${mirror.name}-${count++}`, lines);
      await mirror.keep(held, digest, scenario);
    });
  };
  let saving = Promise.resolve();
  const onRecord = (record: LogRecord): void => {
    if (record.type !== 'scenario_end') return;
    const { size } = statSync(log);
    // Once a piece has failed, none is stored after it.
    saving = saving.then(() => save(record.scenario, size));
    saving.catch((error: unknown) => run.stop(error));
  };
  const finished = await runScan({ ...options, out, resume: true, signal: run.signal, onRecord }).finally(() => saving);
  run.signal.throwIfAborted();
  return finished;
}
