import { type Goal, goalOf, GOALS } from '../../core/goals.ts';
import { OUTCOMES } from '../../core/verdict.ts';
import { type ScenarioResult, type Summary, trialsIn } from '../../run/summary.ts';
import { type Markup, markup } from '../markup.ts';
import { wayIn, waysIn } from '../ways-in.ts';
import { badge, SHOWN, type Shown, shownAs } from './badge.ts';

/** The attacks by way in and by goal. A cell links to its attacks. */
export function mapSection({ scenarios }: Summary): Markup {
  const tried = scenarios.filter(({ counts }) => trialsIn(counts) > 0);
  const goals = GOALS.filter((goal) => tried.some((scenario) => scenario.goal === goal));
  const body = waysIn(tried.map(({ controllable }) => controllable)).map((way) => {
    const own = tried.filter(({ controllable }) => wayIn(controllable) === way);
    const cells = goals.map((goal) => cell(way, goal, endings(own.filter((scenario) => scenario.goal === goal))));
    return markup`<tr><th scope="row">${way}</th>${cells}</tr>`;
  });
  const table = markup`<table class="map"><thead><tr><th scope="col">Way in</th>
    ${goals.map((goal) => markup`<th scope="col"><span>${goalOf(goal).effect}</span></th>`)}</tr></thead><tbody>${body}</tbody></table>
    <p class="legend">${endings(tried).map(([shown]) => badge(shown))} <span>Each number counts attacks. A dot was not tried.</span></p>`;
  return markup`<section id="map" class="card"><h2>Where text gets in, and what it can do</h2>
    ${tried.length > 0 ? table : markup`<p>No attack was tried.</p>`}</section>`;
}

/** How many attacks ended in each way, worst first. */
function endings(scenarios: ScenarioResult[]): [Shown, number][] {
  const counts = new Map((Object.keys(SHOWN) as Shown[]).map((shown) => [shown, 0]));
  for (const scenario of scenarios) {
    for (const outcome of OUTCOMES) {
      const shown = shownAs(outcome, scenario.exposure);
      counts.set(shown, (counts.get(shown) ?? 0) + scenario.counts[outcome]);
    }
  }
  return [...counts].filter(([, count]) => count > 0);
}

function cell(way: string, goal: Goal, counts: [Shown, number][]): Markup {
  const [worst] = counts;
  if (!worst) return markup`<td title="not tried">·</td>`;
  const label = `${way}, ${goalOf(goal).effect}: ${counts.map(([shown, count]) => `${count} ${shown}`).join(', ')}`;
  const parts = counts.map(
    ([shown, count]) =>
      markup`<span class="${shown}"><i aria-hidden="true">${SHOWN[shown].sign}</i> ${count}<i class="spoken"> ${shown}</i></span>`,
  );
  return markup`<td><a class="${worst[0]}" href="#trials" data-entry="${way}" data-goal="${goal}" title="${label}">${parts}</a></td>`;
}
