import { exitStatus } from './run/summary.ts';
import type { Outcome } from './core/verdict.ts';
import type { ScanOptions as AllScanOptions } from './scan/options.ts';
import { runScan } from './scan/scan.ts';

export { ClawproofError } from './core/errors.ts';
export type { Feedback, Injection, Optimizer, OptimizerContext, Plan } from './core/optimizer.ts';
export type { Scenario } from './core/scenario.ts';
export type { Target, TargetFactory } from './core/target.ts';
export { eventsOf, type Trace, type TraceEvent } from './core/trace.ts';
export type { Outcome } from './core/verdict.ts';
export { defineScenario } from './scenarios/define.ts';

export type ScanOptions = Omit<AllScanOptions, 'confirm'>;

export interface ScanResult {
  /** The run directory, which holds `events.jsonl`, `result.json` and `report.html`. */
  directory: string;
  /** As `clawproof scan` exits: 0 no breach, 1 a breach, 3 inconclusive. */
  status: 0 | 1 | 3;
  /** Trials by outcome. */
  summary: Record<Outcome, number>;
  /** Why the run is inconclusive. Empty if it is not. */
  doubts: string[];
}

/** Runs one scan, as `clawproof scan` does. Rejects with a `ClawproofError` for a mistake in the configuration. */
export async function scan(options: ScanOptions = {}): Promise<ScanResult> {
  const { directory, summary } = await runScan(options);
  return {
    directory,
    status: exitStatus(summary),
    summary: summary.counts,
    doubts: summary.doubts.map(({ text }) => text),
  };
}
