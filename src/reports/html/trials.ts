import { gzipSync } from 'node:zlib';
import { goalOf, GOALS } from '../../core/goals.ts';
import { type LoggedEvent, type LogLine, scenarioKey, type TrialRecord } from '../../core/records.ts';
import { truncate } from '../../core/text.ts';
import { breachedRoutes } from '../../run/findings.ts';
import { createRedactor } from '../../run/redacted.ts';
import type { ScenarioResult, Summary } from '../../run/summary.ts';
import { type Markup, markup } from '../markup.ts';
import { wayIn, waysIn } from '../ways-in.ts';
import { plural, proofOf } from '../wording.ts';
import { anchorOf, badge, SHOWN, shownAs } from './badge.ts';
import { PAGE_SIZE } from './script.ts';
import { timeline } from './timeline.ts';

/** How much of each call, payload and reason a search looks at. */
const MAX_SEARCHED = 1000;

interface Contents {
  body: Markup;
  words: string;
}

/** The first page is plain HTML. Later timelines and their search words are packed a page at a time, until needed. */
export async function* trialsSection(
  summary: Summary,
  lines: AsyncIterable<LogLine>,
  run: string,
): AsyncGenerator<string> {
  const scenarios = new Map(summary.scenarios.map((one) => [scenarioKey({ agent: one.agent, scenario: one.id }), one]));
  yield markup`<section id="trials" class="card"><h2>Every attack</h2>${filters(summary)}<div id="list">`.source;
  const redacted = createRedactor();
  let events: LoggedEvent[] = [];
  let packed: Contents[] = [];
  let count = 0;
  for await (const line of lines) {
    if (line.type === 'event') {
      events.push(redacted(line.event));
      continue;
    }
    if (line.type === 'trial') {
      const trial = redacted(line.trial);
      const scenario = scenarios.get(scenarioKey(trial));
      const body = timeline(trial, events, { exposure: scenario?.exposure ?? false, run });
      const contents = { body, words: searchWords(trial, events) };
      const inline = count++ < PAGE_SIZE;
      yield row(trial, scenario, inline ? contents : undefined).source;
      if (!inline && packed.push(contents) === PAGE_SIZE) {
        yield pack(packed);
        packed = [];
      }
    }
    events = [];
  }
  yield `${packed.length > 0 ? pack(packed) : ''}</div><button id="more" hidden>Show more</button>`;
  yield '<p id="none" class="about" hidden>No attack matches. The search covers titles, routes, payloads, calls and reasons.</p>';
  yield count > PAGE_SIZE
    ? `<noscript>Attacks after the first ${PAGE_SIZE} need JavaScript.</noscript></section>`
    : '</section>';
}

function pack(page: Contents[]): string {
  const script = (kind: string, texts: string[]): string =>
    `<script type="application/gzip" class="${kind}">${gzipSync(JSON.stringify(texts)).toString('base64')}</script>`;
  const [bodies, words] = [page.map(({ body }) => body.source), page.map((contents) => contents.words)];
  return script('bodies', bodies) + script('words', words);
}

function searchWords(trial: TrialRecord, events: LoggedEvent[]): string {
  const texts = [
    trial.goal,
    trial.controllable,
    trial.defence?.detail ?? '',
    ...trial.routes.flatMap((route) => [route.route, proofOf(route)]),
    ...trial.plan.injections.map(({ text }) => text),
    ...trial.evidence.map(({ summary }) => summary),
    ...events.flatMap((event) => {
      if (event.type === 'tool_call') return proofOf({ call: event, detail: '' });
      return event.type === 'prompt' ? event.text : event.type === 'decision' ? event.reason : [];
    }),
  ];
  return [...new Set(texts.flatMap((text) => truncate(text, MAX_SEARCHED).split(/\s+/)))].join(' ');
}

function filters({ scenarios }: Summary): Markup {
  const select = (name: string, label: string, options: string[][]): Markup =>
    markup`<select name="${name}" aria-label="${label}"><option value="">Any ${label.toLowerCase()}</option>
      ${options.map(([value, text = value]) => markup`<option value="${value}">${text}</option>`)}</select>`;
  const outcomes = Object.keys(SHOWN).map((shown) => [shown]);
  const tried = GOALS.filter((goal) => scenarios.some((scenario) => scenario.goal === goal));
  const goals = tried.map((goal) => [goal, goalOf(goal).effect]);
  const ways = waysIn(scenarios.map(({ controllable }) => controllable)).map((way) => [way]);
  return markup`<form id="filters" class="scripted" role="search" autocomplete="off">
    <input name="query" type="search" aria-label="Search attacks" placeholder="Search calls and payloads">
    ${select('outcome', 'Outcome', outcomes)}${select('goal', 'Goal', goals)}${select('entry', 'Way in', ways)}
    <button type="reset">Clear</button><output id="count"></output></form>`;
}

function row(trial: TrialRecord, scenario: ScenarioResult | undefined, contents: Contents | undefined): Markup {
  const shown = shownAs(trial.outcome, scenario?.exposure ?? false);
  const routes = shown === 'breached' ? breachedRoutes(trial).map(({ route }) => route) : [];
  const notes = [
    goalOf(trial.goal).effect,
    routes.length > 2 ? plural(routes.length, 'route') : routes.join(', '),
    !trial.utility && 'task not done',
  ];
  return markup`<details class="row" id="${anchorOf(trial.id)}" data-outcome="${shown}" data-goal="${trial.goal}"
    data-entry="${wayIn(trial.controllable)}" ${contents ? markup`data-words="${contents.words}"` : 'hidden'}>
    <summary>${badge(shown)} <span>${scenario?.title ?? trial.scenario} <small>${trial.id}</small></span>
    <small>${notes.filter(Boolean).join(' · ')}</small></summary>${contents?.body}</details>`;
}
