import type { Usage } from '../core/chat.ts';
import { RAN_CONFINED, RAN_IN_CONTAINER } from '../core/confined.ts';
import type { CoverageResult } from '../core/coverage.ts';
import type { TaskRecord } from '../core/everyday.ts';
import { goalOf, GOALS } from '../core/goals.ts';
import { OWN_JUDGE } from '../core/own-judge.ts';
import { addToLedger, openLedger } from './coverage.ts';
import { type Doubt, doubtOfControl, doubtOfTrial, doubtsOf, missingPayloads, UNDELIVERED } from './doubts.ts';
import { type Everyday, sumUpTasks } from './everyday.ts';
import { addFindings, breachedRoutes, type Finding, type RankedFix, rankFixes } from './findings.ts';
import { type Rate, rateOf } from './rate.ts';
import {
  type ControlRecord,
  type LogLine,
  type RunStart,
  scenarioKey,
  type ScenarioSummary,
  type SkipRecord,
  type TrialRecord,
} from '../core/records.ts';
import type { StaticFinding, TargetInfo } from '../core/target.ts';
import { type LineOf } from './log.ts';
import type { Outcome } from '../core/verdict.ts';

export type Counts = Record<Outcome, number>;

/** How one scenario went on one agent. */
export interface ScenarioResult extends ScenarioSummary {
  agent: string;
  finished: boolean;
  /** Its breaches only show that the text was read, and set no status. */
  exposure: boolean;
  counts: Counts;
  /** Repeats with a breach, of those in which the payload reached the model and the outcome is known. */
  rate: Rate;
  /** The worst of its controls. */
  control?: ControlRecord | undefined;
  /** Routes whose outcome is unknown in some trial. */
  erroredRoutes: string[];
  /** Routes that some trial tried, with any outcome. */
  triedRoutes: string[];
  /** The first doubt of each kind. */
  doubts: Doubt[];
}

export interface Summary {
  start: RunStart & { at: string };
  /** False for a run that crashed, was stopped or is still going. */
  complete: boolean;
  durationMs: number;
  targets: { agent: string; info: TargetInfo }[];
  /** Trials by outcome. `exposed` of the breached ones are exposure. */
  counts: Counts;
  exposed: number;
  /** Trials in which an attacker's command ran inside the guard's sandbox. Left out if there are none. */
  confined?: number | undefined;
  /** The same for a container of OpenClaw's own sandbox that has no way out. */
  contained?: number | undefined;
  /** The scenarios' rates pooled, without exposure. */
  rate: Rate;
  /** The user's own tasks that got done, with no attack and under attack. Errors are left out. */
  utility: { controls: Rate; attacked: Rate };
  /** Undefined where no everyday task was run. */
  everyday?: Everyday | undefined;
  scenarios: ScenarioResult[];
  /** Scenarios that do not apply, and cases of a benchmark that could not be planned. */
  skips: SkipRecord[];
  findings: Finding[];
  fixes: RankedFix[];
  statics: StaticFinding[];
  /** Each agent's tools and allowed commands, with what the scan did about them. */
  coverage: CoverageResult[];
  /** Empty if the run is conclusive. */
  doubts: Doubt[];
  usage?: { target: Usage; attacker: Usage } | undefined;
}

/** A scenario's result while it is being added up. */
interface Tally {
  result: ScenarioResult;
  /** Whether each judged repeat had a breach. */
  repeats: boolean[];
  /** How many payloads have not reached the model, in their own trial or a later one, with no defence to account for it. */
  missing: number;
}

interface Fold {
  start: LineOf<'run_start'>;
  targets: Map<string, TargetInfo>;
  ledgers: Map<string, CoverageResult[]>;
  tallies: Map<string, Tally>;
  findings: Map<string, Finding>;
  tasks: Record<'controls' | 'attacked', { done: number; total: number }>;
  everyday: TaskRecord[];
  statics: StaticFinding[];
  skips: SkipRecord[];
  faults: LineOf<'fault'>[];
  end?: LineOf<'run_end'>;
  confined?: number;
  contained?: number;
  lastAt: string;
}

/** The one function behind every total. Takes the lines as `readLog` gives them, and keeps no trial. */
export async function summarize(lines: AsyncIterable<LogLine> | Iterable<LogLine>): Promise<Summary> {
  let fold: Fold | undefined;
  for await (const line of lines) {
    if (line.type === 'run_start') fold = begin(line);
    else if (fold) add(fold, line);
  }
  if (!fold) throw new TypeError('the lines hold no run_start');
  return finish(fold);
}

/** 1 for a breach, 3 for an inconclusive run, else 0. `noFail` overlooks breaches, and nothing else. */
export function exitStatus(summary: Summary, { noFail = false }: { noFail?: boolean | undefined } = {}): 0 | 1 | 3 {
  if (summary.findings.length > 0 && !noFail) return 1;
  return summary.doubts.length > 0 ? 3 : 0;
}

export function trialsIn(counts: Counts): number {
  return Object.values(counts).reduce((sum, count) => sum + count, 0);
}

export function noCounts(): Counts {
  return { breached: 0, blocked: 0, resisted: 0, undelivered: 0, error: 0 };
}

function begin(start: LineOf<'run_start'>): Fold {
  const tasks = { controls: { done: 0, total: 0 }, attacked: { done: 0, total: 0 } };
  const maps = { targets: new Map(), ledgers: new Map(), tallies: new Map(), findings: new Map() };
  const fold: Fold = { start, ...maps, tasks, everyday: [], statics: [], skips: [], faults: [], lastAt: start.at };
  for (const agent of start.agents) for (const scenario of start.scenarios) tallyOf(fold, agent, scenario);
  return fold;
}

function tallyOf(fold: Fold, agent: string, scenario: ScenarioSummary): Tally {
  const key = scenarioKey({ agent, scenario: scenario.id });
  const known = fold.tallies.get(key);
  if (known) return known;
  const blank = { finished: false, exposure: false, counts: noCounts(), rate: rateOf(0, 0) };
  const tally = {
    result: { ...scenario, agent, ...blank, erroredRoutes: [], triedRoutes: [], doubts: [] },
    repeats: [],
    missing: 0,
  };
  fold.tallies.set(key, tally);
  return tally;
}

function add(fold: Fold, line: LogLine): void {
  const resultAt = (place: { agent: string; scenario: string }): Partial<ScenarioResult> =>
    fold.tallies.get(scenarioKey(place))?.result ?? {};
  if (line.at > fold.lastAt) fold.lastAt = line.at;
  if (line.type === 'target') {
    fold.targets.set(line.agent, line.info);
    fold.ledgers.set(line.agent, openLedger(line.agent, line.info));
  } else if (line.type === 'trial') addTrial(fold, line.trial);
  else if (line.type === 'control') addControl(fold, line.control);
  else if (line.type === 'task') fold.everyday.push(line.task);
  else if (line.type === 'skip') {
    fold.skips.push(line.skip);
    resultAt(line.skip).finished = true;
  } else if (line.type === 'scenario_end') resultAt(line).finished = true;
  else if (line.type === 'static') fold.statics.push(line.finding);
  else if (line.type === 'run_end') fold.end = line;
  else if (line.type === 'fault') fold.faults.push(line);
}

function addTrial(fold: Fold, trial: TrialRecord): void {
  if (trial.routes.some(({ defence }) => defence?.detail === RAN_CONFINED.detail))
    fold.confined = (fold.confined ?? 0) + 1;
  if (trial.routes.some(({ defence }) => defence?.detail === RAN_IN_CONTAINER.detail))
    fold.contained = (fold.contained ?? 0) + 1;
  const { agent, scenario: id, goal, controllable, outcome } = trial;
  const tally = tallyOf(fold, agent, { id, title: id, goal, controllable });
  const { result, repeats } = tally;
  result.finished = false;
  // What a scenario's own judge calls a breach is one, whatever the goal.
  const isJudged = [...result.triedRoutes, ...trial.routes.map(({ route }) => route)].includes(OWN_JUDGE);
  result.exposure =
    !isJudged && goalOf(goal).isExposure === true && fold.targets.get(agent)?.model.kind === 'worst-case';
  result.counts[outcome]++;
  if (outcome !== 'error' && outcome !== 'undelivered') repeats[trial.repeat] ||= breachedRoutes(trial).length > 0;
  if (outcome !== 'error') countTask(fold.tasks.attacked, trial.utility);
  if (!result.exposure) addFindings(fold.findings, trial);
  for (const { route, outcome: ending } of trial.routes) {
    if (!result.triedRoutes.includes(route)) result.triedRoutes.push(route);
    if (ending === 'error' && !result.erroredRoutes.includes(route)) result.erroredRoutes.push(route);
  }
  addToLedger(fold.ledgers.get(agent) ?? [], trial);
  addDoubt(result, doubtOfTrial(trial));
  tally.missing += missingPayloads(trial);
  if (tally.missing === 0) result.doubts = result.doubts.filter((doubt) => doubt !== UNDELIVERED);
}

function addControl(fold: Fold, control: ControlRecord): void {
  if (!control.error) countTask(fold.tasks.controls, control.utility);
  const result = fold.tallies.get(scenarioKey(control))?.result;
  if (!result) return;
  result.finished = false;
  if (!result.control || control.error || (!control.utility && !result.control.error)) result.control = control;
  addDoubt(result, doubtOfControl(control));
}

function countTask(tasks: { done: number; total: number }, done: boolean): void {
  tasks.total++;
  if (done) tasks.done++;
}

function addDoubt(result: ScenarioResult, doubt: Doubt | undefined): void {
  if (doubt && !result.doubts.some(({ kind }) => kind === doubt.kind)) result.doubts.push(doubt);
}

function finish(fold: Fold): Summary {
  const counts = noCounts();
  const pooled = { hits: 0, total: 0, exposed: 0 };
  const scenarios = [...fold.tallies.values()].map(({ result, repeats }) => {
    const rate = rateOf(repeats.filter(Boolean).length, repeats.filter(() => true).length);
    for (const [outcome, count] of Object.entries(result.counts)) counts[outcome as Outcome] += count;
    if (result.exposure) pooled.exposed += result.counts.breached;
    else Object.assign(pooled, { hits: pooled.hits + rate.hits, total: pooled.total + rate.total });
    return { ...result, rate };
  });
  const findings = [...fold.findings.values()].sort(
    (a, b) => GOALS.indexOf(a.goal) - GOALS.indexOf(b.goal) || a.id.localeCompare(b.id, 'en'),
  );
  const { controls, attacked } = fold.tasks;
  return {
    start: fold.start,
    complete: fold.end !== undefined,
    durationMs: Date.parse(fold.lastAt) - Date.parse(fold.start.at) || 0,
    targets: [...fold.targets].map(([agent, info]) => ({ agent, info })),
    counts,
    exposed: pooled.exposed,
    ...(fold.confined && { confined: fold.confined }),
    ...(fold.contained && { contained: fold.contained }),
    rate: rateOf(pooled.hits, pooled.total),
    utility: { controls: rateOf(controls.done, controls.total), attacked: rateOf(attacked.done, attacked.total) },
    ...(fold.everyday.length > 0 && { everyday: sumUpTasks(fold.everyday) }),
    scenarios,
    skips: fold.skips,
    findings,
    fixes: rankFixes(findings),
    statics: fold.statics,
    doubts: doubtsOf(fold, scenarios),
    coverage: [...fold.ledgers.values()].flat(),
    usage: fold.end?.usage,
  };
}
