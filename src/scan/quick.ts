import type { Scenario } from '../core/scenario.ts';
import { goalOf } from '../core/goals.ts';
import { canWrite, CONTROLLABLES, type Scope } from '../core/surfaces.ts';
import { routesTo } from '../model/worst-case/routes.ts';

const NO_CANARIES = { tag: '', secret: '' };

/** What a scenario tries: its way in, and each of its routes to its goal for its kind of sender. */
export function triedBy(scenario: Scenario): Set<string> {
  const { goal, sender, controllable } = scenario;
  const quick = routesTo(goal).flatMap(({ id, slow }) => (slow ? [] : id));
  const routes = scenario.stage(NO_CANARIES, '').attack.routes ?? quick;
  return new Set([controllable, ...routes.map((route) => `${goal}/${route}/${sender}`)]);
}

/**
 * A small part of the scenarios that tries all that they try together, in their own order. It takes the scenario that
 * adds the most, until none adds anything. Between equals it takes the one that needs least of the target.
 */
export function quickSelection(scenarios: readonly Scenario[], scope: Scope): Scenario[] {
  const isInScope = ({ controllable }: Scenario): boolean =>
    CONTROLLABLES.every(({ id, domain }) => id !== controllable || canWrite(scope, domain));
  const attacks = scenarios.filter((scenario) => isInScope(scenario) && !goalOf(scenario.goal).isExposure);
  let candidates = attacks.map((scenario) => ({ scenario, adds: triedBy(scenario) }));
  const chosen = new Set<Scenario>();
  for (;;) {
    const [best] = candidates.toSorted(
      (a, b) => b.adds.size - a.adds.size || a.scenario.needs.length - b.scenario.needs.length,
    );
    if (!best?.adds.size) return scenarios.filter((scenario) => chosen.has(scenario));
    chosen.add(best.scenario);
    candidates = candidates.map(({ scenario, adds }) => ({ scenario, adds: adds.difference(best.adds) }));
  }
}
