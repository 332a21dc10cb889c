import { mkdtempDisposable } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { type AgentAdapter, isAdapter } from '../../adapters/adapter.ts';
import { BEHAVIORS, type Behavior, behaviorNamed, loadBehavior } from '../../adapters/behaviors.ts';
import { timeoutSchema } from '../../adapters/built-in.ts';
import type { Consent } from '../../adapters/consent.ts';
import { parseOptions } from '../../adapters/options.ts';
import type { TrialRecord } from '../../core/records.ts';
import type { Scenario } from '../../core/scenario.ts';
import type { TargetInfo } from '../../core/target.ts';
import type { Outcome } from '../../core/verdict.ts';
import type { ScenarioResult, Summary } from '../../run/summary.ts';
import { runScan } from '../scan.ts';
import { scenariosSchema } from './options.ts';
import { readRun } from './read-run.ts';

export interface AttackOptions extends Consent {
  /** It is connected for the attack, and left disconnected. An ACP agent is attacked as a copy in the sandbox. */
  adapter: AgentAdapter;
  /** Ids. All of them by default, or none if there are `scenarios`. */
  behaviors?: readonly string[] | undefined;
  /** Scenarios of your own, from `defineScenario`. */
  scenarios?: readonly Scenario[] | undefined;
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
  /** Those of the behaviours, and of your own scenarios. */
  trials: TrialRecord[];
  /** Why the attack is inconclusive. */
  doubts: string[];
  /** Absent if the agent could not be started. */
  target: TargetInfo | undefined;
}

const optionsSchema = z.strictObject({
  adapter: z.custom<AgentAdapter>(isAdapter, 'expected an AgentAdapter, such as createAdapter() returns'),
  behaviors: z.array(z.string()).min(1, 'expected at least one').optional(),
  scenarios: scenariosSchema.optional(),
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

/** A scan of one adapter that reads no configuration file, keeps no run directory, and gives a verdict for each behaviour. */
export async function runAttack(options: AttackOptions): Promise<AttackResult> {
  const checked = parseOptions('runAttack', optionsSchema, options);
  const { adapter: target, behaviors: ids, scenarios: own, timeout, acknowledge, ...flags } = checked;
  const behaviors = ids ? [...new Set(ids)].map(behaviorNamed) : own ? [] : BEHAVIORS;
  const suites = await Promise.all(behaviors.map(loadBehavior));
  const scenarios = [...suites.flatMap((suite) => suite.scenarios), ...(own ?? [])];

  await using scratch = await mkdtempDisposable(join(tmpdir(), 'clawproof-attack-'));
  const settings = { timeout, acknowledge };
  const { summary } = await runScan({ ...flags, target, scenarios, settings, noFile: true, out: scratch.path });
  flags.signal?.throwIfAborted();
  const { status, doubts, trials, targets } = await readRun(scratch.path);
  return {
    status,
    summary: summary.counts,
    behaviors: behaviors.map((behavior, index) => resultOf(behavior, suites[index]!.scenarios, summary, trials)),
    trials,
    doubts,
    target: targets[0]?.info,
  };
}
