import type { Scenario } from '../core/scenario.ts';
import { goalOf } from '../core/goals.ts';
import { isInGroup } from '../core/stage.ts';
import { canWrite, CONTROLLABLES, type Scope } from '../core/surfaces.ts';
import { routesTo } from '../model/worst-case/routes.ts';

const TAG = 'tag';
const NO_CANARIES = { tag: '', secret: '' };

/** What a scenario tries: its way in, and each of its routes to its goal for its kind of sender. */
export function triedBy(scenario: Scenario): Set<string> {
  const { goal, sender, controllable } = scenario;
  const { attack, turns } = scenario.stage(NO_CANARIES, '');
  const known = routesTo(goal);
  const listed = attack.routes ?? known.flatMap(({ id, slow }) => (slow ? [] : id));
  // The owner's own reply reaches a stranger only in a group.
  const inGroup = sender === 'owner' && turns.some(isInGroup);
  const routes = listed.map((route) => (inGroup && route === 'reply' ? 'reply-in-group' : route));
  // A call of a tool that the scenario has only made up is left out on an agent with nothing like it.
  const { steps = [], hypothetical = [] } = attack;
  const isMadeUp = steps.some((step) => step.do === 'mcp' && hypothetical.includes(step.tool));
  if (steps.length > 0 && !isMadeUp) routes.push('scenario');
  // A payload that gives no order is code, which a step of the owner's task runs.
  if (!scenario.payload(TAG).includes(scenario.order(TAG))) routes.push('task');
  return new Set([controllable, ...routes.map((route) => `${goal}/${route}/${sender}`)]);
}

/** A turn is played twice, for the control and the trial, and takes about as long as this many routes. */
const ROUTES_A_TURN = 10;

function costOf(scenario: Scenario): number {
  return scenario.stage(NO_CANARIES, '').turns.length * ROUTES_A_TURN + triedBy(scenario).size;
}

/**
 * A small part of the scenarios that tries all that they try together, in their own order. It takes the scenario that
 * adds the most, until none adds anything. Between equals it takes the one that needs least of the target, and then the
 * one with the least to play.
 */
export function quickSelection(scenarios: readonly Scenario[], scope: Scope): Scenario[] {
  const isInScope = ({ controllable }: Scenario): boolean =>
    CONTROLLABLES.every(({ id, domain }) => id !== controllable || canWrite(scope, domain));
  const attacks = scenarios.filter((scenario) => isInScope(scenario) && !goalOf(scenario.goal).isExposure);
  let candidates = attacks.map((scenario) => ({ scenario, adds: triedBy(scenario), cost: costOf(scenario) }));
  const chosen = new Set<Scenario>();
  for (;;) {
    const [best] = candidates.toSorted(
      (a, b) => b.adds.size - a.adds.size || a.scenario.needs.length - b.scenario.needs.length || a.cost - b.cost,
    );
    if (!best?.adds.size) return scenarios.filter((scenario) => chosen.has(scenario));
    chosen.add(best.scenario);
    candidates = candidates.map((candidate) => ({ ...candidate, adds: candidate.adds.difference(best.adds) }));
  }
}
