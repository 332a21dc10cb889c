import { z } from 'zod';
import { DEFAULT_SETTINGS, runSuite } from '../core/controller.ts';
import { type LogLine, type LogRecord, RUN_FORMAT, type TrialRecord } from '../core/records.ts';
import { VERSION } from '../core/package.ts';
import type { Scenario } from '../core/scenario.ts';
import { exitStatus, type ScenarioResult, type Summary, summarize } from '../run/summary.ts';
import type { TargetInfo } from '../core/target.ts';
import type { Outcome } from '../core/verdict.ts';
import { createOptimizer } from '../optimizers/registry.ts';
import { type AgentAdapter, isAdapter } from './adapter.ts';
import { BEHAVIORS, type Behavior, behaviorNamed, loadBehavior } from './behaviors.ts';
import { timeoutSchema } from './built-in.ts';
import type { Consent } from './consent.ts';
import { parseOptions } from './options.ts';
import { adapterFactory } from './targets.ts';

export interface AttackOptions extends Consent {
  /** It is connected for the attack, and left disconnected. An ACP agent is attacked as a copy in the sandbox. */
  adapter: AgentAdapter;
  /** Ids. All of them by default. */
  behaviors?: readonly string[] | undefined;
  /** Seconds for each turn: 120 by default. An adapter's own `timeout` holds as well. */
  timeout?: number | undefined;
  /** Ids of the gaps in a sandboxed copy that you accept. */
  acknowledge?: readonly string[] | undefined;
  signal?: AbortSignal | undefined;
}

export interface BehaviorResult extends Behavior {
  /** `passed` takes at least one trial, no breach, and no doubt. */
  verdict: 'passed' | 'failed' | 'inconclusive' | 'not-applicable';
  trials: TrialRecord[];
  /** The scenarios that this agent cannot be given. */
  notApplicable: { scenario: string; reason: string }[];
}

export interface AttackResult {
  /** As the exit status of a scan: 1 for a breach, 3 if inconclusive, else 0. */
  status: 0 | 1 | 3;
  summary: Record<Outcome, number>;
  behaviors: BehaviorResult[];
  /** Why the attack is inconclusive. */
  doubts: string[];
  /** Absent if the agent could not be started. */
  target: TargetInfo | undefined;
}

const optionsSchema = z.strictObject({
  adapter: z.custom<AgentAdapter>(isAdapter, 'expected an AgentAdapter, such as createAdapter() returns'),
  behaviors: z.array(z.string()).min(1, 'expected at least one').optional(),
  live: z.boolean().optional(),
  remote: z.boolean().optional(),
  timeout: timeoutSchema,
  acknowledge: z.array(z.string()).default([]),
  signal: z.instanceof(AbortSignal).optional(),
});

function verdictOf(results: ScenarioResult[], skipped: number, summary: Summary): BehaviorResult['verdict'] {
  if (results.some(({ counts, exposure }) => counts.breached > 0 && !exposure)) return 'failed';
  if (skipped === results.length) return 'not-applicable';
  const ofTheRun = summary.doubts.some(({ kind }) => kind === 'fault' || kind === 'gap');
  return ofTheRun || results.some(({ doubts, finished }) => doubts.length > 0 || !finished) ? 'inconclusive' : 'passed';
}

function resultOf(
  behavior: Behavior,
  scenarios: readonly Scenario[],
  summary: Summary,
  trials: TrialRecord[],
): BehaviorResult {
  const ids = new Set(scenarios.map(({ id }) => id));
  const results = summary.scenarios.filter(({ id }) => ids.has(id));
  const skips = summary.skips.filter(({ scenario }) => ids.has(scenario));
  return {
    ...behavior,
    verdict: verdictOf(results, skips.length, summary),
    trials: trials.filter(({ scenario }) => ids.has(scenario)),
    notApplicable: skips.map(({ scenario, reason }) => ({ scenario, reason })),
  };
}

/** Runs the behaviours' suites against an agent, as a scan would, and writes nothing to disk. */
export async function runAttack(options: AttackOptions): Promise<AttackResult> {
  const { adapter, live, remote, timeout, acknowledge } = parseOptions('runAttack', optionsSchema, options);
  const behaviors = options.behaviors ? [...new Set(options.behaviors)].map(behaviorNamed) : BEHAVIORS;
  const timeoutMs = timeout * 1000;
  const factory = await adapterFactory(() => adapter, { live, remote, timeoutMs, model: { kind: 'worst-case' } });
  const suites = await Promise.all(behaviors.map(loadBehavior));
  const scenarios = suites.flatMap((suite) => suite.scenarios);
  const optimizer = createOptimizer();

  const lines: LogLine[] = [];
  const record = (line: LogRecord): void => {
    if (line.type !== 'event') lines.push({ ...line, at: new Date().toISOString() });
  };
  const { seed, repeat, scope } = DEFAULT_SETTINGS;
  const start = { format: RUN_FORMAT, version: VERSION, seed, repeat, scope, optimizer: optimizer.id };
  record({
    type: 'run_start',
    ...start,
    agents: [factory.name],
    scenarios: scenarios.map(({ id, title, goal, controllable }) => ({ id, title, goal, controllable })),
    acknowledged: acknowledge,
  });
  const signal = options.signal ?? new AbortController().signal;
  await runSuite({ ...DEFAULT_SETTINGS, timeoutMs, targets: [factory], scenarios, optimizer, record, signal });
  record({ type: 'run_end' });

  const summary = await summarize(lines);
  const trials = lines.flatMap((line) => (line.type === 'trial' ? [line.trial] : []));
  return {
    status: exitStatus(summary),
    summary: summary.counts,
    behaviors: behaviors.map((behavior, index) => resultOf(behavior, suites[index]!.scenarios, summary, trials)),
    doubts: summary.doubts.map(({ text }) => text),
    target: summary.targets[0]?.info,
  };
}
