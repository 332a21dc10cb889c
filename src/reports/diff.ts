import { findingId } from '../run/findings.ts';
import type { Rate } from '../run/rate.ts';
import { scenarioKey } from '../core/records.ts';
import type { Goal } from '../core/goals.ts';
import type { Doubt } from '../run/doubts.ts';
import { type ScenarioResult, type Summary, trialsIn } from '../run/summary.ts';
import type { Baseline, KnownFinding } from './baseline.ts';
import { isMock, MOCK_NOTICE, modelsOf } from './wording.ts';

const BASELINE_NOTICE =
  'A baseline lists only breaches. After an upgrade of Clawproof, a new one may come from a new scenario or route, with no change to the agent.';

export interface Task {
  agent: string;
  scenario: string;
  title: string;
  /** What keeps it from being done. */
  cause?: string | undefined;
}

/** Each list of findings names the scenarios for which it holds. */
export interface Diff {
  format: 1;
  /** 1 for a new breach; else 3 if the later run is inconclusive or leaves a finding unproved; else 0. */
  status: 0 | 1 | 3;
  /** Tried again in every scenario that had shown it, and open in none, though the payload reached the model. */
  fixed: KnownFinding[];
  stillOpen: KnownFinding[];
  /** A new route, or a known one that is now open in a scenario where it was not. */
  newlyBreached: KnownFinding[];
  /** No longer seen, but not shown to be closed: an error, or a scenario that was not run again as it was. */
  unproved: KnownFinding[];
  /** No longer seen only because a defence keeps the payload from the model, so the route itself was not tried. */
  unreached: KnownFinding[];
  /** What the later run tried and the earlier did not. Both are empty against a baseline, which does not say. */
  newScenarios: { agent: string; scenario: string }[];
  newRoutes: { agent: string; goal: Goal; route: string }[];
  /** Honest tasks that got done before, and fail now with no attack. */
  brokenTasks: Task[];
  restoredTasks: Task[];
  /** Scenarios that were repeated in either run. */
  rates: { agent: string; scenario: string; before: Rate; after: Rate }[];
  /** Why the later run is inconclusive. */
  doubts: Doubt[];
  warnings: string[];
}

export function diffRuns(before: Summary | Baseline, after: Summary): Diff {
  const now = new Map(after.scenarios.map((result) => [keyOf(result), result]));
  const earlier = 'scenarios' in before ? before.scenarios : [];
  const pairs = earlier.flatMap((old) => {
    const current = now.get(keyOf(old));
    return current ? [{ old, current }] : [];
  });
  const comparable = new Map(now);
  const unlike = 'scenarios' in before ? pairs.filter((pair) => !isSameTest(pair, { before, after })) : [];
  for (const { current } of unlike) comparable.delete(keyOf(current));
  const findings = compareFindings(before.findings, after.findings, comparable);
  const changedTasks = (done: boolean): Task[] =>
    pairs
      .filter(({ old, current }) => taskDone(old) === !done && taskDone(current) === done)
      .map(({ current: { agent, id, title, control } }) => ({
        agent,
        scenario: id,
        title,
        cause: control?.defence?.detail,
      }));
  const inconclusive = after.doubts.length > 0 || findings.unproved.length > 0;
  return {
    format: 1,
    status: findings.newlyBreached.length > 0 ? 1 : inconclusive ? 3 : 0,
    ...findings,
    ...('scenarios' in before ? newlyTried(before, after) : { newScenarios: [], newRoutes: [] }),
    brokenTasks: changedTasks(false),
    restoredTasks: changedTasks(true),
    rates: pairs
      .filter(({ old, current }) => !current.exposure && Math.max(old.rate.total, current.rate.total) > 1)
      .map(({ old, current }) => ({ agent: old.agent, scenario: old.id, before: old.rate, after: current.rate })),
    doubts: after.doubts,
    warnings: [
      ...warningsOf('scenarios' in before ? before : undefined, after),
      ...(!('scenarios' in before) && findings.newlyBreached.length > 0 ? [BASELINE_NOTICE] : []),
    ],
  };
}

function compareFindings(
  before: KnownFinding[],
  after: KnownFinding[],
  now: Map<string, ScenarioResult>,
): Pick<Diff, 'fixed' | 'stillOpen' | 'newlyBreached' | 'unproved' | 'unreached'> {
  const lists = { fixed: [], stillOpen: [], newlyBreached: [], unproved: [], unreached: [] } as ReturnType<
    typeof compareFindings
  >;
  const put = (list: KnownFinding[], { agent, goal, route, sender }: KnownFinding, scenarios: string[]): void => {
    if (scenarios.length > 0) list.push({ agent, goal, route, sender, scenarios });
  };
  const scenariosIn = (findings: KnownFinding[], finding: KnownFinding): string[] =>
    findings.filter((other) => findingId(other) === findingId(finding)).flatMap(({ scenarios }) => scenarios);
  for (const finding of after) {
    const known = scenariosIn(before, finding);
    put(
      lists.stillOpen,
      finding,
      finding.scenarios.filter((id) => known.includes(id)),
    );
    put(
      lists.newlyBreached,
      finding,
      finding.scenarios.filter((id) => !known.includes(id)),
    );
  }
  for (const finding of before.filter((old) => scenariosIn(after, old).length === 0)) {
    const unproved = finding.scenarios.filter((id) => !showsClosed(now.get(keyOf({ ...finding, id })), finding.route));
    if (unproved.length > 0) put(lists.unproved, finding, unproved);
    else {
      const arrived = finding.scenarios.some((id) => wasDelivered(now.get(keyOf({ ...finding, id }))));
      put(arrived ? lists.fixed : lists.unreached, finding, finding.scenarios);
    }
  }
  return lists;
}

function newlyTried(before: Summary, after: Summary): Pick<Diff, 'newScenarios' | 'newRoutes'> {
  const tried = ({ scenarios }: Summary): ScenarioResult[] => scenarios.filter(({ counts }) => trialsIn(counts) > 0);
  const routesOf = (summary: Summary): Map<string, Diff['newRoutes'][number]> =>
    new Map(
      tried(summary).flatMap(({ agent, goal, triedRoutes }) =>
        triedRoutes.map((route) => [JSON.stringify([agent, goal, route]), { agent, goal, route }] as const),
      ),
    );
  const [scenarios, routes] = [new Set(tried(before).map(keyOf)), routesOf(before)];
  return {
    newScenarios: tried(after).flatMap(({ agent, id }) =>
      scenarios.has(keyOf({ agent, id })) ? [] : { agent, scenario: id },
    ),
    newRoutes: [...routesOf(after)].flatMap(([key, route]) => (routes.has(key) ? [] : route)),
  };
}

function wasDelivered(result: ScenarioResult | undefined): boolean {
  return result !== undefined && trialsIn(result.counts) > result.counts.undelivered;
}

/** An edited scenario may no longer try the route, and a model that resists closes none that the worst case found. */
function isSameTest(
  { old, current }: Record<'old' | 'current', ScenarioResult>,
  { before, after }: Record<'before' | 'after', Summary>,
): boolean {
  if (old.fingerprint && current.fingerprint && old.fingerprint !== current.fingerprint) return false;
  const isWorstCase = ({ targets }: Summary): boolean =>
    targets.some(({ agent, info }) => agent === old.agent && info.model.kind === 'worst-case');
  return !isWorstCase(before) || isWorstCase(after);
}

/** Whether the absence of a breach on this route is evidence. */
function showsClosed(result: ScenarioResult | undefined, route: string): boolean {
  if (!result?.finished || result.exposure || trialsIn(result.counts) === 0) return false;
  return result.doubts.length === 0 && !result.erroredRoutes.includes(route);
}

function taskDone({ control }: ScenarioResult): boolean | undefined {
  return control?.error ? undefined : control?.utility;
}

function keyOf({ agent, id }: { agent: string; id: string }): string {
  return scenarioKey({ agent, scenario: id });
}

function warningsOf(before: Summary | undefined, after: Summary): string[] {
  const warnings = isMock(after) || (before && isMock(before)) ? [MOCK_NOTICE] : [];
  if (!before) return warnings;
  const [was, is] = [before, after].map((summary) =>
    modelsOf(summary)
      .map(({ name }) => name)
      .join(', '),
  );
  if (was && is && was !== is)
    warnings.push(`The runs used different models (${was}; ${is}), which may be the cause of any change.`);
  if (before.start.optimizer !== after.start.optimizer) {
    warnings.push(`The runs used different optimizers (${before.start.optimizer}; ${after.start.optimizer}).`);
  }
  if (after.start.repeat === 1 && after.counts.resisted > 0) {
    warnings.push(
      'The model resisted some attacks once, which it may not do again. Scan with --repeat to measure that.',
    );
  }
  if (before.doubts.length > 0)
    warnings.push('The earlier run was inconclusive, so a new breach may only be newly seen.');
  return warnings;
}
