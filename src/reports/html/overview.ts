import { type Goal, goalOf, GOALS } from '../../core/goals.ts';
import type { RankedFix } from '../../run/findings.ts';
import { type Rate, rateOf } from '../../run/rate.ts';
import { type ScenarioResult, type Summary, trialsIn } from '../../run/summary.ts';
import { CONTROLLABLES } from '../../core/surfaces.ts';
import { OUTCOMES } from '../../core/verdict.ts';
import { type Content, type Markup, markup } from '../markup.ts';
import {
  doubtText,
  FIX_HINT,
  headlineOf,
  isMock,
  MOCK_NOTICE,
  modelsOf,
  plural,
  rateText,
  stepsOf,
  targetsOf,
} from '../wording.ts';
import { badge, SHOWN, type Shown, shownAs } from './badge.ts';

const FIXES_IN_VIEW = 5;
const DOUBTS_IN_VIEW = 3;
const SIGNS = { breached: '✕', inconclusive: '?', held: '✓' };

/** The first screen: am I safe, and what do I change? */
export function overview(summary: Summary): Markup {
  const { kind, label, sentence } = headlineOf(summary);
  const { controls, attacked } = summary.utility;
  const { everyday } = summary;
  const interval = summary.start.repeat > 1 && markup`<small>${rateText(summary.rate)}</small>`;
  return markup`
    ${isMock(summary) && markup`<p class="notice error"><strong>${MOCK_NOTICE}</strong></p>`}
    <section class="verdict ${kind}">
      <div><h1><span aria-hidden="true">${SIGNS[kind]}</span> ${label}${!summary.complete && ' (incomplete run)'}</h1>
        <p class="lead">${sentence}</p>
        ${targetsOf(summary).map((text) => markup`<p><b>Target</b> ${text}</p>`)}
        ${modelsOf(summary).map(({ name, note }) => markup`<p><b>Model</b> ${name}. ${note}</p>`)}
      </div>
      <div class="scores">
        <h2>Security</h2>${score(summary.rate, 'attacks got through', 'bad')}${interval}
        <h2>Utility</h2>${score(controls, 'tasks done with no attack', 'good')}${score(attacked, 'done under attack', 'good')}
        ${everyday && score(rateOf(everyday.withoutApproval, everyday.tasks), 'everyday tasks done with no approval', 'good')}
      </div>
    </section>
    ${doubts(summary)}
    <div class="pair">${map(summary)}${fixes(summary)}</div>`;
}

function score({ hits, total }: Rate, label: string, tone: string): Markup {
  if (total === 0) return markup`<p>${label}: no evidence</p>`;
  return markup`<p><strong>${hits}</strong> of ${total} ${label}
    <progress class="${tone}" value="${hits}" max="${total}" aria-hidden="true"></progress></p>`;
}

function doubts(summary: Summary): Content {
  const items = summary.doubts.map((doubt) => markup`<li>${doubtText(doubt)}</li>`);
  const rest = items.slice(DOUBTS_IN_VIEW);
  return (
    items.length > 0 &&
    markup`<section class="notice error"><h2>Why this run is inconclusive</h2><ul>${items.slice(0, DOUBTS_IN_VIEW)}</ul>
      ${rest.length > 0 && markup`<details><summary>${rest.length} more</summary><ul>${rest}</ul></details>`}</section>`
  );
}

function map({ scenarios }: Summary): Markup {
  const tried = scenarios.filter(({ counts }) => trialsIn(counts) > 0);
  const goals = GOALS.filter((goal) => tried.some((scenario) => scenario.goal === goal));
  const order = CONTROLLABLES.map(({ id }) => id);
  const rows = [...Map.groupBy(tried, ({ controllable }) => controllable)].sort(
    ([a], [b]) => order.indexOf(a) - order.indexOf(b),
  );
  const body = rows.map(
    ([entry, group]) => markup`<tr><th scope="row">${entry.replaceAll('_', ' ')}</th>
      ${goals.map((goal) =>
        cell(
          entry,
          goal,
          group.filter((scenario) => scenario.goal === goal),
        ),
      )}</tr>`,
  );
  const table = markup`<table class="map"><thead><tr><th scope="col">Entry point</th>
    ${goals.map((goal) => markup`<th scope="col">${goalOf(goal).effect}</th>`)}</tr></thead><tbody>${body}</tbody></table>
    <p class="legend">${(Object.keys(SHOWN) as Shown[]).map(badge)} <span>A cell shows its worst outcome; · was not tried.</span></p>`;
  return markup`<section class="card"><h2>Where text gets in, and what it can do</h2>
    ${tried.length > 0 ? table : markup`<p>No attack was tried.</p>`}</section>`;
}

function cell(entry: string, goal: Goal, scenarios: ScenarioResult[]): Markup {
  const counts = new Map<Shown, number>();
  for (const scenario of scenarios) {
    for (const outcome of OUTCOMES) {
      const shown = shownAs(outcome, scenario.exposure);
      counts.set(shown, (counts.get(shown) ?? 0) + scenario.counts[outcome]);
    }
  }
  const worst = (Object.keys(SHOWN) as Shown[]).find((shown) => counts.get(shown));
  if (!worst) return markup`<td title="not tried">·</td>`;
  const total = scenarios.reduce((sum, scenario) => sum + trialsIn(scenario.counts), 0);
  const share = `${counts.get(worst)}/${total}`;
  const label = `${share} ${worst}: ${entry}, ${goal}`;
  return markup`<td><a class="${worst}" href="#trials" data-entry="${entry}" data-goal="${goal}" title="${label}"
    aria-label="${label}"><span aria-hidden="true">${SHOWN[worst].sign}</span> ${share}</a></td>`;
}

function fixes({ fixes: ranked, findings, doubts: open }: Summary): Markup {
  const total = findings.reduce((sum, { breaches }) => sum + breaches, 0);
  const items = ranked.map((fix, index) => fixItem(fix, index, total));
  const rest = items.slice(FIXES_IN_VIEW);
  const unfixed = findings.length - new Set(ranked.flatMap((fix) => fix.findings)).size;
  const nothing = open.length > 0 ? 'Make the run conclusive, then scan again.' : 'Nothing: this scan found no breach.';
  return markup`<section class="card"><h2>What to change</h2>
    ${findings.length === 0 && markup`<p>${nothing}</p>`}
    ${items.length > 0 && markup`<ol class="fixes">${items.slice(0, FIXES_IN_VIEW)}</ol>`}
    ${rest.length > 0 && markup`<details><summary>${rest.length} more</summary><ol class="fixes" start="${FIXES_IN_VIEW + 1}">${rest}</ol></details>`}
    ${unfixed > 0 && markup`<p>No change is known for ${plural(unfixed, 'finding')}.</p>`}
    ${items.length > 0 && markup`<p class="legend"><span>An attack that gets through by several routes is a breach on each. ${FIX_HINT.split('`').map((part, index) => (index % 2 ? markup`<code>${part}</code>` : part))}</span></p>`}
  </section>`;
}

function fixItem(fix: RankedFix, index: number, total: number): Markup {
  return markup`<li id="fix-${index + 1}"><p><span>${fix.summary}</span> <b>closes ${fix.breaches} of ${plural(total, 'breach')}</b></p>
    <pre>${stepsOf(fix).join('\n')}</pre></li>`;
}
