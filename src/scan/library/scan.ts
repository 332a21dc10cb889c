import type { Scope } from '../../core/surfaces.ts';
import { redacted } from '../../run/redacted.ts';
import { noCounts } from '../../run/summary.ts';
import { runScan } from '../scan.ts';
import { decidingRuns, describeScope, type LeastAccess, runSweep, type Sweep, sweepStatus } from '../sweep.ts';
import { type ScanOptions, toRunOptions } from './options.ts';
import { type Run, readRun } from './read-run.ts';

export interface ScanResult extends Run {
  /** Only with the option `sweep`. The other properties then add up its runs. */
  sweep?: { runs: (Run & { scope: Scope })[]; scenarios: LeastAccess[] } | undefined;
}

async function resultOfSweep(sweep: Sweep): Promise<ScanResult> {
  const runs: (Run & { scope: Scope })[] = [];
  for (const { scope, directory } of sweep.runs) runs.push({ ...(await readRun(directory)), scope });
  const trials = runs.flatMap((run) => run.trials);
  const summary = noCounts();
  for (const { outcome } of trials) summary[outcome]++;
  const doubts = decidingRuns(sweep).flatMap(({ scope, summary }) =>
    redacted(summary.doubts).map(({ text }) => `under ${describeScope(scope)}: ${text}`),
  );
  return {
    directory: sweep.directory,
    status: sweepStatus(sweep, { noFail: false }),
    summary,
    doubts: sweep.complete ? doubts : [...doubts, 'the sweep was stopped before its last scope'],
    trials,
    controls: runs.flatMap((run) => run.controls),
    skips: runs.flatMap((run) => run.skips),
    targets: runs[0]?.targets ?? [],
    sweep: { runs, scenarios: sweep.scenarios },
  };
}

/** Runs one scan, as `clawproof scan` does. Rejects with a `ClawproofError` for a mistake in the options or the file. */
export async function scan(options: ScanOptions = {}): Promise<ScanResult> {
  const checked = toRunOptions(options);
  const { sweep } = checked.settings ?? {};
  if (sweep) return resultOfSweep(await runSweep(checked, { sweep }));
  return readRun((await runScan(checked)).directory);
}
