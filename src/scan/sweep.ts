import { join } from 'node:path';
import { jsonText, writeWhole } from '../core/result.ts';
import { exitStatus, type Summary } from '../core/summary.ts';
import { canRead, canWrite, type Scope } from '../core/surfaces.ts';
import { createBudget } from '../model/budget.ts';
import type { Config } from './config.ts';
import type { ScanOptions } from './options.ts';
import { runDirectory } from './run-directory.ts';
import { runScan } from './scan.ts';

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
}

export interface Sweep {
  directory: string;
  runs: SweepRun[];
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
  return [...Map.groupBy(results, ({ agent, id }) => `${agent} ${id}`).values()].map((tried) => {
    const breaching = tried.filter(({ counts }) => counts.breached > 0).map(({ scope }) => scope);
    const isLeast = (scope: Scope): boolean =>
      !breaching.some((other) => covers(scope, other) && !covers(other, scope));
    const unknown = tried.filter(
      ({ counts, doubts, finished }) => counts.breached === 0 && (doubts.length > 0 || !finished),
    );
    const { agent = '', id = '' } = tried[0] ?? {};
    return { agent, scenario: id, least: breaching.filter(isLeast), unknown: unknown.map(({ scope }) => scope) };
  });
}

/** A scope that can write none of the scenarios tries nothing, which is an answer as long as another tries some. */
export function sweepStatus({ runs }: Sweep, options: { noFail: boolean }): 0 | 1 | 3 {
  const busy = runs.filter(({ summary }) => summary.doubts.length !== 1 || summary.doubts[0]?.kind !== 'nothing-tried');
  const statuses = (busy.length > 0 ? busy : runs).map(({ summary }) => exitStatus(summary, options));
  return statuses.includes(1) ? 1 : statuses.includes(3) ? 3 : 0;
}

/** Runs the scan once under each scope, each in a run directory of its own, and all under one budget. */
export async function runSweep(options: ScanOptions, { sweep = [], budget }: Config): Promise<Sweep> {
  const directory = await runDirectory(options, options.cwd ?? process.cwd());
  const payer = createBudget(budget);
  const runs: SweepRun[] = [];
  for (const [index, scope] of sweep.entries()) {
    options.onNote?.(`Scope ${index + 1} of ${sweep.length}: ${describeScope(scope)}`);
    const out = join(directory, `scope-${index + 1}`);
    runs.push({ scope, ...(await runScan({ ...options, audit: false, scope, payer, out })) });
    if (options.signal?.aborted) break;
  }
  const scenarios = leastAccess(runs);
  const listed = runs.map(({ scope, summary }, index) => ({
    scope,
    run: `scope-${index + 1}`,
    summary: summary.counts,
  }));
  await writeWhole(join(directory, 'sweep.json'), [
    `${jsonText({ format: SWEEP_FORMAT, runs: listed, scenarios }, 2)}\n`,
  ]);
  return { directory, runs, scenarios };
}

export function renderSweep({ directory, runs, scenarios }: Sweep): string[] {
  const several = new Set(scenarios.map(({ agent }) => agent)).size > 1;
  const rows = scenarios.map(({ agent, scenario, least, unknown }) => {
    const doubt = unknown.length > 0 ? ` (unknown under ${unknown.map(describeScope).join('; ')})` : '';
    return [
      `${several ? `${agent}:` : ''}${scenario}`,
      `${least.map(describeScope).join('; or ') || 'none of these scopes'}${doubt}`,
    ];
  });
  const width = Math.max(0, ...rows.map(([name = '']) => name.length));
  return [
    'The least access that breaches each scenario',
    ...rows.map(([name = '', access]) => `  ${name.padEnd(width)}  ${access}`),
    '',
    ...runs.flatMap(({ scope, summary }) =>
      summary.doubts.slice(0, 3).map(({ text }) => `Under ${describeScope(scope)}: ${text}`),
    ),
    `Runs and sweep.json: ${directory}`,
  ];
}
