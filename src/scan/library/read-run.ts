import type { ControlRecord, LoggedEvent, SkipRecord, TrialRecord } from '../../core/records.ts';
import type { TargetInfo } from '../../core/target.ts';
import type { Outcome } from '../../core/verdict.ts';
import { openLog } from '../../run/log.ts';
import { createRedactor } from '../../run/redacted.ts';
import { exitStatus, summarize } from '../../run/summary.ts';

/** One attacked attempt, as `result.json` lists it. */
export interface Trial extends TrialRecord {
  /** What happened in it, in order. Only from `readRun` with `events: true`. */
  events?: LoggedEvent[] | undefined;
}

export interface Run {
  /** The run directory, which holds `events.jsonl`, `result.json` and `report.html`. */
  directory: string;
  /** As `clawproof scan` exits: 0 no breach, 1 a breach, 3 inconclusive. */
  status: 0 | 1 | 3;
  /** Trials by outcome. */
  summary: Record<Outcome, number>;
  /** Why the run is inconclusive. Empty if it is not. */
  doubts: string[];
  trials: Trial[];
  /** Each scenario's task with no attack. */
  controls: ControlRecord[];
  /** The scenarios that were not tried, each with the reason. */
  skips: SkipRecord[];
  /** The agents that could be started. */
  targets: { agent: string; info: TargetInfo }[];
}

/**
 * Reads a run directory into memory, from its log and with credentials removed as in `result.json`. A run that was cut
 * off, or whose log is damaged, has a doubt. Rejects with a `ClawproofError` if the directory holds no run.
 */
export async function readRun(directory: string, options: { events?: boolean | undefined } = {}): Promise<Run> {
  const log = await openLog(directory);
  const summary = await summarize(log.lines({ events: false }));
  const redacted = createRedactor();
  const trials: Trial[] = [];
  const controls: ControlRecord[] = [];
  let events: LoggedEvent[] = [];
  for await (const line of log.lines({ events: options.events === true })) {
    if (line.type === 'event') {
      events.push(line.event);
      continue;
    }
    if (line.type === 'trial') trials.push(redacted({ ...line.trial, ...(options.events && { events }) }));
    if (line.type === 'control') controls.push(redacted(line.control));
    events = [];
  }
  const { counts, doubts, skips, targets } = summary;
  return {
    directory,
    status: exitStatus(summary),
    summary: counts,
    ...redacted({ doubts: doubts.map(({ text }) => text), skips, targets }),
    trials,
    controls,
  };
}
