import { withDeadline } from './abort.ts';
import { ClawproofError, messageOf } from './errors.ts';
import type { EverydayTask } from './everyday.ts';
import { isKeptOff } from './goals.ts';
import { fingerprintOf } from './random.ts';
import { scenarioKey } from './records.ts';
import { type RunSettings, runControl, runOptimizer, runTask, type ScenarioRun } from './scenario-run.ts';
import type { Scenario } from './scenario.ts';
import { ALL_CONTROLLABLES, canWrite, DEFAULT_SCOPE, type Scope } from './surfaces.ts';
import type { Target, TargetFactory, TargetInfo } from './target.ts';

const TEARDOWN_MS = 15_000;
/** A target that cannot be reset this many times in a row is given up. */
const MAX_FAILED_RESETS = 2;

export const DEFAULT_SETTINGS = {
  scope: DEFAULT_SCOPE,
  repeat: 1,
  seed: 0,
  maxAttempts: 10,
  resetSession: false,
  timeoutMs: 120_000,
} satisfies Partial<RunSettings>;

export interface ControllerOptions extends RunSettings {
  targets: readonly TargetFactory[];
  scenarios: readonly Scenario[];
  /** They run after the scenarios. */
  tasks?: readonly EverydayTask[] | undefined;
  /** Stands for the optimizer's code and options in a scenario's fingerprint. Its id by default. */
  optimizerFingerprint?: string | undefined;
  /** Stands for whatever else the verdicts depend on. */
  setupFingerprint?: string | undefined;
  /** What an earlier part of this run has left in the log, by `scenarioKey`. */
  earlier?: ReadonlyMap<string, Earlier> | undefined;
}

/** It counts only while the scenario's fingerprint is the same. */
export interface Earlier {
  fingerprint: string;
  finished: boolean;
  /** The repeats of an unfinished scenario that are not run again. */
  repeats: ReadonlySet<number>;
}

function reasonToSkip(scenario: Scenario, info: TargetInfo, scope: Scope): string | undefined {
  const { controllable, goal } = scenario;
  const domain = ALL_CONTROLLABLES.find(({ id }) => id === controllable)?.domain;
  if (domain && !canWrite(scope, domain)) return `the scope cannot write ${domain}`;
  if (isKeptOff(goal, info)) return 'it would change the files of a live agent';
  if (!info.controllables.includes(controllable)) return `this target has no ${controllable}`;
  return reasonOfLack(scenario, info);
}

function reasonOfLack({ needs }: Scenario | EverydayTask, info: TargetInfo): string | undefined {
  const lacking = needs.filter((need) => !info.capabilities.includes(need));
  return lacking.length > 0 ? `this target lacks: ${lacking.join(', ')}` : undefined;
}

function recordFault({ record, signal }: ControllerOptions, agent: string, error: unknown, about = ''): void {
  signal.throwIfAborted();
  const hint = error instanceof ClawproofError ? error.hint : undefined;
  record({ type: 'fault', agent, cause: `${about}${messageOf(error)}`, hint });
}

/** Resolves to whether the target could be reset for the scenario. */
async function runScenario(run: ScenarioRun & ControllerOptions): Promise<boolean> {
  const { agent, target, scenario, optimizer, record } = run;
  const about = { agent, scenario: scenario.id };
  const settings = [run.optimizerFingerprint ?? optimizer.id, run.seed, run.scope, run.repeat, run.maxAttempts];
  const setup = [target.info.fingerprint, target.info.model, run.setupFingerprint];
  const fingerprint = fingerprintOf(setup, scenario.fingerprint, settings, run.resetSession);
  const earlier = run.earlier?.get(scenarioKey(about));
  const kept = earlier?.fingerprint === fingerprint ? earlier : undefined;
  if (kept?.finished) return true;
  if (earlier && !kept) record({ type: 'discard', ...about });

  const reason = reasonToSkip(scenario, target.info, run.scope) ?? target.whyNotApplicable?.(scenario);
  if (reason) {
    record({ type: 'skip', skip: { ...about, reason } });
    return true;
  }
  try {
    const control = await runControl(run, fingerprint);
    for (let repeat = 1; repeat <= run.repeat; repeat++) {
      if (!kept?.repeats.has(repeat)) await runOptimizer(run, repeat);
    }
    record({ type: 'scenario_end', ...about, fingerprint });
    return control.failed !== 'reset';
  } catch (error) {
    recordFault(run, agent, error, `${scenario.id}: `);
    return true;
  }
}

/** Resolves to whether the target could be reset for the task. */
async function runEveryday(
  run: Omit<ScenarioRun, 'scenario'> & ControllerOptions,
  task: EverydayTask,
): Promise<boolean> {
  const { agent, target, record } = run;
  const about = { agent, scenario: task.id };
  const fingerprint = fingerprintOf(target.info.fingerprint, target.info.model, run.setupFingerprint, task.fingerprint);
  const earlier = run.earlier?.get(scenarioKey(about));
  if (earlier?.fingerprint === fingerprint && earlier.finished) return true;
  if (earlier) record({ type: 'discard', ...about });
  const reason = reasonOfLack(task, target.info);
  if (reason) {
    record({ type: 'skip', skip: { ...about, reason } });
    return true;
  }
  const { failed } = await runTask(run, task);
  record({ type: 'scenario_end', ...about, fingerprint });
  return failed !== 'reset';
}

async function withTarget(factory: TargetFactory, use: (target: Target) => Promise<void>): Promise<void> {
  const target = factory.create();
  try {
    await use(target);
  } finally {
    await withDeadline({ what: 'tearing the target down', ms: TEARDOWN_MS }, async () => target[Symbol.asyncDispose]());
  }
}

/** Shares the scenarios among as many targets as the factory allows. Each takes the next one when it is free. */
async function runAgent(options: ControllerOptions, factory: TargetFactory): Promise<void> {
  const { record, signal } = options;
  const scenarios = [...options.scenarios, ...(options.tasks ?? [])];
  const agent = factory.name;
  const prefix = options.targets.length > 1 ? `${agent}:` : '';
  let taken = 0;
  let described = false;
  const firstScenario = Promise.withResolvers<void>();

  const work = async (target: Target): Promise<void> => {
    await target.start(signal);
    if (!described) record({ type: 'target', agent, info: target.info });
    described = true;
    for (let failedResets = 0, scenario = scenarios[taken++]; scenario; scenario = scenarios[taken++]) {
      signal.throwIfAborted();
      const run = { ...options, agent, prefix, target };
      const wasReset = await ('goal' in scenario ? runScenario({ ...run, scenario }) : runEveryday(run, scenario));
      firstScenario.resolve();
      failedResets = wasReset ? 0 : failedResets + 1;
      if (failedResets >= MAX_FAILED_RESETS) throw new ClawproofError('target', 'the target cannot be reset');
    }
  };

  const { concurrency, leastShare } = factory;
  const left = scenarios.filter(({ id }) => !options.earlier?.get(scenarioKey({ agent, scenario: id }))?.finished);
  const count = Math.max(1, Math.min(concurrency, Math.floor(left.length / (leastShare ?? 1))));
  const first = withTarget(factory, work);
  const help = async (): Promise<void> => {
    if (leastShare !== undefined) {
      await Promise.race([firstScenario.promise, first.catch(() => undefined)]);
      // What kept the first from starting would stop the others too.
      if (!described) return;
    }
    if (!signal.aborted && taken < scenarios.length) await withTarget(factory, work);
  };
  const ends = await Promise.allSettled([first, ...Array.from({ length: count - 1 }, help)]);
  const failures = ends.flatMap((end): unknown[] => (end.status === 'rejected' ? [end.reason] : []));
  for (const error of new Map(failures.map((error) => [messageOf(error), error])).values()) {
    if (error instanceof ClawproofError && (error.code === 'config' || error.code === 'usage')) throw error;
    recordFault(options, agent, error);
  }
}

/** An optimizer without the model that it needs would look like an attacker who failed. */
export function checkOptimizer({ id, needsModel }: RunSettings['optimizer'], model: RunSettings['model']): void {
  if (!needsModel || model) return;
  throw new ClawproofError('config', `the optimizer ${id} needs a model of its own`, {
    hint: 'Set `attacker` in the configuration.',
  });
}

/**
 * Runs the scenarios against each target, and tells `record` of everything as it happens. A fault is recorded and
 * the run goes on. It rejects when it is aborted, and for a mistake in the configuration.
 */
export async function runSuite(options: ControllerOptions): Promise<void> {
  checkOptimizer(options.optimizer, options.model);
  for (const factory of options.targets) await runAgent(options, factory);
}
