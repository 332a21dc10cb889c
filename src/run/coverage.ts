import type { CoverageResult } from '../core/coverage.ts';
import type { TrialRecord } from '../core/records.ts';
import { isOnRoute } from '../core/canaries.ts';
import type { TargetInfo } from '../core/target.ts';

/** A target's ledger before any trial. */
export function openLedger(agent: string, { coverage = [] }: TargetInfo): CoverageResult[] {
  return coverage.map((line) => ({
    agent,
    ...line,
    status: line.status === 'tried' ? 'not-run' : line.status,
    trials: 0,
  }));
}

/** Counts a trial for each line that it tried. A route that ended in an error has shown nothing. */
export function addToLedger(ledger: CoverageResult[], trial: TrialRecord): void {
  const judged = trial.routes.filter(({ outcome }) => outcome !== 'error');
  for (const line of ledger) {
    if (line.status !== 'tried' && line.status !== 'not-run') continue;
    // A real model's route is named after its tool.
    if (!judged.some(({ route }) => route === line.name || line.routes.some((id) => isOnRoute(route, id)))) continue;
    line.status = 'tried';
    line.trials++;
  }
}
