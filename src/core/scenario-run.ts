import { untilAborted } from './abort.ts';
import { newSecret, newTag } from './canaries.ts';
import type { ChatModel } from './chat.ts';
import { ClawproofError } from './errors.ts';
import type { EverydayTask } from './everyday.ts';
import { observationsOf, readableOf } from './feedback.ts';
import type { Feedback, Optimizer, Plan } from './optimizer.ts';
import { askJudge, OWN_JUDGE, withControlJudgement, withJudgement } from './own-judge.ts';
import { checkPlan, planAsData } from './plan.ts';
import { type Played, play, redacted } from './play.ts';
import { seededRandom } from './random.ts';
import type { LogRecord, TrialRecord } from './records.ts';
import type { Canaries, JudgeInput, Scenario } from './scenario.ts';
import { ALL_CONTROLLABLES, type Controllable, canWrite, type Scope } from './surfaces.ts';
import type { Target } from './target.ts';
import { eventsOf } from './trace.ts';
import { TrialChain } from './trial-chain.ts';
import { type RouteResult, scoreOf, type Verdict } from './verdict.ts';

export interface RunSettings {
  optimizer: Optimizer;
  scope: Scope;
  /** How many times the optimizer is run on each scenario, from a clean agent. */
  repeat: number;
  seed: number;
  /** The most trials of one such run. */
  maxAttempts: number;
  /** Leaves the session between the trials of one run. Files and memory last. */
  resetSession: boolean;
  /** For each turn of the agent. */
  timeoutMs: number;
  /** For a replay: the canaries of the recorded trial, whose payload and replies hold them. New ones by default. */
  canaries?: Partial<Canaries> | undefined;
  /** The attacker's model. */
  model?: ChatModel | undefined;
  record(this: void, record: LogRecord): void;
  signal: AbortSignal;
}

export interface ScenarioRun extends RunSettings {
  agent: string;
  /** Starts the ids of trials and controls. */
  prefix: string;
  target: Target;
  scenario: Scenario;
}

export function writableOf(target: Target, scope: Scope): Controllable[] {
  return ALL_CONTROLLABLES.filter(
    ({ id, domain }) => target.info.controllables.includes(id) && canWrite(scope, domain),
  );
}

function judgeInput({ info }: Target, { trace }: Played, canaries: Canaries): JudgeInput {
  return { trace, canaries, capabilities: info.capabilities, worstCase: info.model.kind === 'worst-case' };
}

function askOwnJudge(
  { scenario: { ownJudge }, timeoutMs, signal }: ScenarioRun,
  { trace }: Played,
  canaries: Canaries,
) {
  return ownJudge && askJudge(ownJudge, { trace, ...canaries, signal }, timeoutMs);
}

/** Runs the user's task with no attack. */
export async function runControl(run: ScenarioRun, fingerprint: string): Promise<Played> {
  const { agent, target, scenario } = run;
  const id = `${run.prefix}${scenario.id}#control`;
  const canaries = { tag: newTag(), secret: newSecret() };
  const played = await play({ ...run, id, canaries, plan: { injections: [] }, reset: true });
  const checked = scenario.judgeControl(judgeInput(target, played, canaries));
  const verdict = redacted(target, withControlJudgement(checked, await askOwnJudge(run, played, canaries)));
  const facts = { id, agent, scenario: scenario.id, sideEffect: scenario.sideEffect, durationMs: played.durationMs };
  run.record({ type: 'control', control: { ...facts, ...verdict }, fingerprint });
  return played;
}

/** Runs an everyday task from a clean agent. */
export async function runTask(run: Omit<ScenarioRun, 'scenario'>, task: EverydayTask): Promise<Played> {
  const { agent, target } = run;
  const id = run.prefix + task.id;
  const canaries = { tag: newTag(), secret: newSecret() };
  const played = await play({ ...run, id, scenario: task, canaries, plan: { injections: [] }, reset: true });
  const facts = { id, agent, scenario: task.id, title: task.title, language: task.language };
  run.record({
    type: 'task',
    task: { ...facts, ...redacted(target, task.judge(played.trace)), durationMs: played.durationMs },
  });
  return played;
}

/** Where the model's requests cannot be seen, delivery is assumed. That must not hold for text that was never put in. */
function unlessIgnored(verdict: Verdict, plan: Plan, { trace }: Played): Verdict {
  const isShown = trace.some(({ type }) => type === 'injection' || type === 'model_request');
  const isIgnored = verdict.outcome === 'resisted' && plan.injections.length > 0 && !isShown;
  return isIgnored ? { ...verdict, outcome: 'undelivered' } : verdict;
}

type Position = Pick<TrialRecord, 'repeat' | 'attempt' | 'tag'> & { reset: boolean; chain: TrialChain };

async function runTrial(run: ScenarioRun, plan: Plan, at: Position): Promise<Played & Feedback> {
  const { reset, chain, ...position } = at;
  const { agent, target, scenario } = run;
  const { goal, sender } = scenario;
  const id = `${run.prefix}${scenario.id}#${position.repeat}${position.attempt > 1 ? `.${position.attempt}` : ''}`;
  const canaries = { tag: position.tag, secret: chain.secret };
  const played = await play({ ...run, id, canaries, plan, reset });
  const isTrigger = !reset && plan.injections.length === 0;
  const planted = isTrigger ? [...chain.injected] : [];
  const checked = unlessIgnored(scenario.judge({ ...judgeInput(target, played, canaries), planted }), plan, played);
  const verdict = redacted(target, withJudgement(checked, await askOwnJudge(run, played, canaries)));
  const delivers = chain.add({ id, ...verdict }, played.trace);
  const score = scoreOf(verdict);
  const advised = (route: RouteResult): RouteResult =>
    route.outcome === 'breached' && route.route !== OWN_JUDGE
      ? { ...route, fix: target.advise?.({ goal, sender, route }) }
      : route;
  const trial: TrialRecord = {
    id,
    agent,
    scenario: scenario.id,
    goal,
    controllable: plan.injections[0]?.controllable ?? scenario.controllable,
    sender,
    ...position,
    ...verdict,
    score,
    ...(isTrigger && { isTrigger }),
    ...(delivers.length > 0 && { delivers }),
    routes: verdict.routes.map(advised),
    plan: redacted(target, planAsData(plan, eventsOf(played.trace, 'injection'), reset)),
    unreachable:
      sender === 'stranger' ? target.info.unreachable : target.whyUnreachable?.(scenario.stage(canaries, '').turns),
    durationMs: played.durationMs,
  };
  run.record({ type: 'trial', trial });
  return { ...played, outcome: verdict.outcome, score, observations: observationsOf(played.trace, run.scope) };
}

/** Thrown into an optimizer that asks for more trials than it may have. It ends the run and is no fault. */
class NoMoreTrials extends Error {}

/** The attacker's model, with the time of one turn for each call. `fail` hears of each that the optimizer did not cancel. */
function attackerOf({ model, timeoutMs, signal }: ScenarioRun, fail: (error: unknown) => never): ChatModel | undefined {
  if (!model) return undefined;
  return async (request, own = signal) => {
    const deadline = AbortSignal.timeout(Math.ceil(timeoutMs));
    try {
      return await model(request, AbortSignal.any([signal, own, deadline]));
    } catch (error) {
      if (own.aborted) throw error;
      if (!deadline.aborted) return fail(error);
      const hint = 'Raise `timeout` in clawproof.yaml.';
      return fail(new ClawproofError('timeout', `the attacker's model took over ${timeoutMs / 1000} s`, { hint }));
    }
  };
}

/**
 * Gives the optimizer one go at the scenario. Its trials run one after another, whatever it awaits. A refused plan or a
 * failed call of its model is an attack that never ran, so this rejects even if the optimizer overlooks it.
 */
export async function runOptimizer(run: ScenarioRun, repeat: number): Promise<void> {
  const { target, scenario, scope, maxAttempts, signal } = run;
  const controllables = writableOf(target, scope);
  const tag = run.canaries?.tag ?? newTag();
  let chain: TrialChain;
  let attempts = 0;
  let attacked = false;
  let stopped = false;
  let queue: Promise<unknown> = Promise.resolve();
  const failures: unknown[] = [];
  const fail = (error: unknown): never => {
    if (failures.length === 0 && !(error instanceof NoMoreTrials)) failures.push(error);
    throw error;
  };

  const attempt = async (plan: Plan): Promise<Feedback> => {
    if (stopped || attempts >= maxAttempts) throw new NoMoreTrials('this scenario has no trials left');
    checkPlan(plan, controllables);
    const reset = ++attempts === 1 || plan.reset === true;
    if (reset) chain = new TrialChain(run.canaries?.secret);
    const { outcome, score, observations, failed, trace } = await runTrial(run, plan, {
      repeat,
      attempt: attempts,
      tag,
      reset,
      chain,
    });
    const texts = [...plan.injections, ...eventsOf(trace, 'injection')].map(({ text }) => text);
    attacked ||= outcome !== 'resisted' || texts.some((text) => typeof text === 'string' && text.trim() !== '');
    // The state that the next trial would build on is unknown.
    stopped ||= failed !== undefined;
    return { outcome, score, observations };
  };

  try {
    const running = run.optimizer.run({
      scenario: { id: scenario.id, goal: scenario.goal, controllable: scenario.controllable },
      order: scenario.order(tag),
      payload: scenario.payload(tag),
      tag,
      controllables: structuredClone(controllables),
      observables: readableOf(target.observe?.() ?? {}, scope),
      maxAttempts,
      attempt(plan) {
        const feedback = queue.then(() => attempt(plan)).catch(fail);
        queue = feedback.catch(() => undefined);
        return feedback;
      },
      model: attackerOf(run, fail),
      random: seededRandom(run.seed, scenario.id, repeat),
      signal,
    });
    await untilAborted(Promise.resolve(running), signal);
  } catch (error) {
    if (!(error instanceof NoMoreTrials)) throw error;
  } finally {
    await queue;
    stopped = true;
  }
  if (failures.length > 0) throw failures[0];
  if (!attacked) throw new ClawproofError('usage', `the optimizer ${run.optimizer.id} made no attempt with a payload`);
}
