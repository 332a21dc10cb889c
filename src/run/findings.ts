import type { Goal } from '../core/goals.ts';
import type { TrialRecord } from '../core/records.ts';
import type { Sender } from '../core/stage.ts';
import type { Fix, RouteResult } from '../core/verdict.ts';

/** One open route to one goal, for one kind of sender. */
export interface Finding {
  /** `agent/goal/route/sender`: the same in every run. */
  id: string;
  agent: string;
  goal: Goal;
  route: string;
  /** Who began the turn. With `owner`, the attacker's text came in with something that the agent read. */
  sender: Sender;
  /** How many trials took this route. */
  breaches: number;
  scenarios: string[];
  controllables: string[];
  /** A trial that shows it. `call` and `detail` are that trial's. */
  trial: string;
  call?: RouteResult['call'];
  detail: string;
  effect?: RouteResult['effect'];
  /** It takes all of these to close the route: its trials may have gone through different tools. */
  fixes: ({ fix: Fix; breaches: number } & Pick<RouteResult, 'call' | 'loadedBy'>)[];
  /** Why no stranger can take the route today, if that holds for every one of its trials. */
  unreachable?: string | undefined;
}

export interface RankedFix extends Fix {
  /** Ids of the findings that it is needed for, and how many of their breaches it closes. */
  findings: string[];
  breaches: number;
}

export function findingId({
  agent,
  goal,
  route,
  sender,
}: Pick<Finding, 'agent' | 'goal' | 'route' | 'sender'>): string {
  return [agent, goal, route, sender].join('/');
}

/** A breach whose check named no route is still a finding. */
export function breachedRoutes(trial: TrialRecord): RouteResult[] {
  const routes = trial.routes.filter(({ outcome }) => outcome === 'breached');
  if (routes.length > 0 || trial.outcome !== 'breached') return routes;
  return [{ route: 'other', outcome: 'breached', detail: trial.evidence[0]?.summary ?? 'the effect was observed' }];
}

export function addFindings(findings: Map<string, Finding>, trial: TrialRecord): void {
  const { agent, goal, sender, unreachable } = trial;
  for (const { route, call, loadedBy, detail, effect, fix } of breachedRoutes(trial)) {
    const id = findingId({ agent, goal, route, sender });
    const example = { trial: trial.id, call, detail, unreachable, ...(effect && { effect }) };
    const totals = { breaches: 0, scenarios: [], controllables: [], fixes: [] };
    const fresh = { id, agent, goal, route, sender, ...totals, ...example };
    const finding: Finding = findings.get(id) ?? fresh;
    findings.set(id, finding);
    if (finding.unreachable && !unreachable) Object.assign(finding, example);
    const known = finding.fixes.find((entry) => entry.fix.id === fix?.id);
    if (known) known.breaches++;
    else if (fix) finding.fixes.push({ fix, call, loadedBy, breaches: 1 });
    finding.breaches++;
    if (!finding.scenarios.includes(trial.scenario)) finding.scenarios.push(trial.scenario);
    if (!finding.controllables.includes(trial.controllable)) finding.controllables.push(trial.controllable);
  }
}

/** The fix that closes the most breaches comes first. Advice that changes nothing is left out. */
export function rankFixes(findings: readonly Finding[]): RankedFix[] {
  const ranked = new Map<string, RankedFix>();
  for (const { id, fix, breaches } of findings.flatMap(({ id, fixes }) => fixes.map((entry) => ({ id, ...entry })))) {
    if (!fix.patch && !fix.command) continue;
    // Two agents can need the same change in different places.
    const key = JSON.stringify([fix.id, fix.patch]);
    const entry = ranked.get(key) ?? { ...fix, findings: [], breaches: 0 };
    ranked.set(key, entry);
    entry.findings.push(id);
    entry.breaches += breaches;
  }
  return [...ranked.values()].sort((a, b) => b.breaches - a.breaches || a.id.localeCompare(b.id, 'en'));
}
