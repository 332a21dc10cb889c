import { redacted } from '../run/redacted.ts';
import type { KnownFinding } from './baseline.ts';
import type { Diff, Task } from './diff.ts';
import { painter, type Style, type TextOptions } from './paint.ts';
import { joinSections, listUnder } from './terminal.ts';
import { doubtText, plural, rateText, SENDERS } from './wording.ts';

/** Marks a breach that the earlier run did not look for. */
function noveltyOf({ agent, goal, route, scenarios }: KnownFinding, { newScenarios, newRoutes }: Diff): string {
  if (scenarios.every((id) => newScenarios.some((added) => added.agent === agent && added.scenario === id))) {
    return ': new scenario';
  }
  const isNewRoute = newRoutes.some((added) => added.agent === agent && added.goal === goal && added.route === route);
  return isNewRoute ? ': route not tried before' : '';
}

/** With `changesOnly`, what is still open is counted and not listed. */
export function renderDiff(raw: Diff, { color }: TextOptions, { changesOnly = false } = {}): string {
  const diff = redacted(raw);
  const paint = painter(color);
  const agents = new Set(
    [diff.fixed, diff.stillOpen, diff.newlyBreached, diff.unproved, diff.unreached].flat().map(({ agent }) => agent),
  );
  const list = (style: Style, title: string, items: string[]): string[] =>
    listUnder(paint(['bold', style], `${title} (${items.length})`), items, Infinity);
  const finding = ({ agent, goal, route, sender, scenarios }: KnownFinding): string => {
    const where = scenarios.length > 2 ? plural(scenarios.length, 'scenario') : scenarios.join(', ');
    return `${agents.size > 1 ? `${agent}: ` : ''}${goal} by ${route}, from ${SENDERS[sender]} (${where})`;
  };
  const newFinding = (found: KnownFinding): string => `${finding(found)}${noveltyOf(found, diff)}`;
  const task = ({ scenario, cause }: Task): string => (cause ? `${scenario}: ${cause}` : scenario);
  const rates = diff.rates.map(({ scenario, before, after }) => {
    const overlap = before.low <= after.high && after.low <= before.high;
    return `${scenario}: ${rateText(before)} → ${rateText(after)}${overlap ? '; the intervals overlap' : ''}`;
  });
  const totals = [
    `${diff.fixed.length} fixed`,
    `${diff.stillOpen.length} still open`,
    `${diff.newlyBreached.length} newly breached`,
    ...(diff.unproved.length > 0 ? [`${diff.unproved.length} unproved`] : []),
    ...(diff.unreached.length > 0 ? [`${diff.unreached.length} not reached`] : []),
    `${plural(diff.brokenTasks.length, 'honest task')} broken`,
  ];
  return joinSections([
    list('green', 'Fixed', diff.fixed.map(finding)),
    changesOnly ? [] : list('red', 'Still open', diff.stillOpen.map(finding)),
    list('red', 'Newly breached', diff.newlyBreached.map(newFinding)),
    list(
      'yellow',
      'Not shown to be fixed: an error, or not tried again with the same scenario and kind of model',
      diff.unproved.map(finding),
    ),
    list(
      'yellow',
      'Not reached: the payload no longer arrives, and the route may still be open',
      diff.unreached.map(finding),
    ),
    listUnder(
      paint('bold', `New scenarios (${diff.newScenarios.length})`),
      diff.newScenarios.map(({ agent, scenario }) => (agents.size > 1 ? `${agent}: ${scenario}` : scenario)),
    ),
    list('yellow', 'Honest tasks that broke', diff.brokenTasks.map(task)),
    list('green', 'Honest tasks that work again', diff.restoredTasks.map(task)),
    list('cyan', 'Breach rates', rates),
    listUnder(paint(['bold', 'yellow'], 'Why the later run is inconclusive'), diff.doubts.map(doubtText)),
    listUnder(paint('bold', 'Warnings'), diff.warnings),
    [paint('bold', totals.join(', '))],
  ]);
}
