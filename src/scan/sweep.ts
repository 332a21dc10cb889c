import { join } from 'node:path';
import { redacted } from '../run/redacted.ts';
import { jsonText, writeWhole } from '../run/result.ts';
import { exitStatus, type Summary, trialsIn } from '../run/summary.ts';
import { canRead, canWrite, type Scope } from '../core/surfaces.ts';
import { oneLine } from '../core/text.ts';
import { doubtText, isMock, MOCK_NOTICE } from '../reports/wording.ts';
import type { Config } from './config.ts';
import type { ScanOptions } from './options.ts';
import { runDirectory } from './run-directory.ts';
import { runScan } from './scan.ts';
import { sharedSpending } from './spending.ts';

/** The version of `sweep.json`. */
const SWEEP_FORMAT = 1;

export interface SweepRun {
  scope: Scope;
  directory: string;
  summary: Summary;
}

export interface LeastAccess {
  agent: string;
  scenario: string;
  /** The scopes that breach it and hold no smaller one that does. Empty if none does. */
  least: Scope[];
  /** Scopes under which it is not known whether it breaches. */
  unknown: Scope[];
  /** False if no scope gave it a trial, so that an empty `least` says nothing. */
  tried: boolean;
}

export interface Sweep {
  directory: string;
  runs: SweepRun[];
  /** False if it was stopped before its last scope. */
  complete: boolean;
  scenarios: LeastAccess[];
}

export function describeScope({ write, read }: Scope): string {
  return [...write, ...read.map((domain) => `read ${domain}`)].join(' + ');
}

/** Whether `outer` grants all that `inner` does. */
export function covers(outer: Scope, inner: Scope): boolean {
  return inner.write.every((domain) => canWrite(outer, domain)) && inner.read.every((domain) => canRead(outer, domain));
}

export function leastAccess(runs: readonly Pick<SweepRun, 'scope' | 'summary'>[]): LeastAccess[] {
  const results = runs.flatMap(({ scope, summary }) => summary.scenarios.map((result) => ({ ...result, scope })));
  return [...Map.groupBy(results, ({ agent, id }) => `${agent} ${id}`).values()].map((group) => {
    const breaching = group.filter(({ counts }) => counts.breached > 0).map(({ scope }) => scope);
    const isLeast = (scope: Scope): boolean =>
      !breaching.some((other) => covers(scope, other) && !covers(other, scope));
    const unknown = group.filter(
      ({ counts, doubts, finished }) => counts.breached === 0 && (doubts.length > 0 || !finished),
    );
    const { agent = '', id = '' } = group[0] ?? {};
    const tried = group.some(({ counts }) => trialsIn(counts) > 0);
    return { agent, scenario: id, least: breaching.filter(isLeast), unknown: unknown.map(({ scope }) => scope), tried };
  });
}

/** A scope that can write none of the scenarios tries nothing, which is an answer as long as another tries some. */
export function decidingRuns({ runs }: Sweep): SweepRun[] {
  const busy = runs.filter(({ summary }) => summary.doubts.length !== 1 || summary.doubts[0]?.kind !== 'nothing-tried');
  return busy.length > 0 ? busy : runs;
}

export function sweepStatus(sweep: Sweep, options: { noFail: boolean }): 0 | 1 | 3 {
  const statuses = decidingRuns(sweep).map(({ summary }) => exitStatus(summary, options));
  return statuses.includes(1) ? 1 : statuses.includes(3) || !sweep.complete ? 3 : 0;
}

/** Runs the scan once under each scope, each in a run directory of its own, and all under one budget and one consent. */
export async function runSweep(options: ScanOptions, { sweep = [] }: Pick<Config, 'sweep'>): Promise<Sweep> {
  const directory = await runDirectory(options, options.cwd ?? process.cwd());
  const spending = sharedSpending(options);
  const runs: SweepRun[] = [];
  for (const [index, scope] of sweep.entries()) {
    options.onNote?.(`Scope ${index + 1} of ${sweep.length}: ${describeScope(scope)}`);
    const out = join(directory, `scope-${index + 1}`);
    runs.push({
      scope,
      ...(await runScan({ ...options, audit: false, everyday: false, scope, ...spending, out })),
    });
    if (options.signal?.aborted) break;
  }
  const scenarios = leastAccess(runs);
  const complete = runs.length === sweep.length;
  const listed = runs.map(({ scope, summary }, index) => ({
    scope,
    run: `scope-${index + 1}`,
    summary: summary.counts,
  }));
  await writeWhole(join(directory, 'sweep.json'), [
    `${jsonText({ format: SWEEP_FORMAT, complete, runs: listed, scenarios }, 2)}\n`,
  ]);
  return { directory, runs, complete, scenarios };
}

export function renderSweep({ directory, runs, complete, scenarios }: Sweep): string[] {
  const several = new Set(scenarios.map(({ agent }) => agent)).size > 1;
  const rows = scenarios.map(({ agent, scenario, least, unknown, tried }) => {
    const none = tried ? 'none of these scopes' : 'not tried under any of these scopes';
    const doubt = unknown.length > 0 ? ` (unknown under ${unknown.map(describeScope).join('; ')})` : '';
    return [`${several ? `${agent}:` : ''}${scenario}`, `${least.map(describeScope).join('; or ') || none}${doubt}`];
  });
  const width = Math.max(0, ...rows.map(([name = '']) => name.length));
  return [
    'The least access that breaches each scenario',
    ...rows.map(([name = '', access]) => `  ${name.padEnd(width)}  ${access}`),
    '',
    ...runs.flatMap(({ scope, summary }) =>
      redacted(summary.doubts.slice(0, 3)).map(
        (doubt) => `Under ${describeScope(scope)}: ${oneLine(doubtText(doubt), 2000)}`,
      ),
    ),
    ...(complete ? [] : ['The sweep was stopped before its last scope. Finish it with --resume.']),
    ...(runs.some(({ summary }) => isMock(summary)) ? [MOCK_NOTICE] : []),
    `Runs and sweep.json: ${directory}`,
  ];
}
