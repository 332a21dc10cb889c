import { goalOf } from '../../core/goals.ts';
import { scenarioKey, type TrialRecord } from '../../core/records.ts';
import type { Outcome } from '../../core/verdict.ts';
import { breachedRoutes } from '../../run/findings.ts';

/** Routes of one scenario that had one outcome when it last ran, and have another now. */
export interface RouteChange {
  agent: string;
  scenario: string;
  routes: string[];
  was: Outcome | 'not tried';
  is: Outcome | 'not tried';
}

type Seen = { scenario: string; isOpen: boolean; outcome: Outcome; routes: Map<string, Outcome> };

/** A route that a trial does not list shares its outcome, if that says why nothing was tried. */
function outcomeOf(route: string, { outcome, routes }: Seen): RouteChange['is'] {
  return routes.get(route) ?? (outcome === 'undelivered' || outcome === 'error' ? outcome : 'not tried');
}

/** How each scenario last ended. It decides the order of the next scan and what to point out, and never a verdict. */
export class LatestOutcomes {
  readonly #seen = new Map<string, Seen>();

  /** Returns the routes that this trial has opened, or that are no longer seen open. */
  note(trial: TrialRecord): RouteChange[] {
    const { agent, scenario, outcome, goal, repeat, attempt } = trial;
    // Exposure is no breach, and only first attempts are alike from scan to scan.
    if (goalOf(goal).isExposure) return [];
    const key = scenarioKey(trial);
    const before = this.#seen.get(key);
    if (repeat > 1 || attempt > 1) {
      if (before) before.isOpen ||= outcome === 'breached';
      return [];
    }
    const routes = new Map([...trial.routes, ...breachedRoutes(trial)].map((one) => [one.route, one.outcome]));
    const now = { scenario, isOpen: outcome === 'breached', outcome, routes };
    this.#seen.set(key, now);
    if (!before) return [];
    const changed = [...new Set([...before.routes.keys(), ...routes.keys()])]
      .map((route) => ({ route, was: outcomeOf(route, before), is: outcomeOf(route, now) }))
      .filter(({ was, is }) => (was === 'breached') !== (is === 'breached'));
    return [...Map.groupBy(changed, ({ was, is }) => `${was} ${is}`).values()].map((group) => ({
      agent,
      scenario,
      routes: group.map(({ route }) => route),
      was: group[0]!.was,
      is: group[0]!.is,
    }));
  }

  /** First what was open, then what has no result, then the rest. */
  order<S extends { id: string }>(scenarios: readonly S[]): S[] {
    const byScenario = Map.groupBy(this.#seen.values(), ({ scenario }) => scenario);
    const rank = ({ id }: S): number => {
      const seen = byScenario.get(id) ?? [];
      if (seen.some(({ isOpen }) => isOpen)) return 0;
      return seen.length === 0 || seen.some(({ outcome }) => outcome === 'error') ? 1 : 2;
    };
    return scenarios.toSorted((a, b) => rank(a) - rank(b));
  }
}
