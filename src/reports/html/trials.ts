import { gzipSync } from 'node:zlib';
import { breachedRoutes } from '../../run/findings.ts';
import { type LoggedEvent, type LogLine, scenarioKey, type TrialRecord } from '../../core/records.ts';
import { createRedactor } from '../../run/redacted.ts';
import type { ScenarioResult, Summary } from '../../run/summary.ts';
import { truncate } from '../../core/text.ts';
import { type Markup, markup } from '../markup.ts';
import { anchorOf, badge, SHOWN, shownAs } from './badge.ts';
import { PAGE_SIZE } from './script.ts';
import { timeline } from './timeline.ts';

/** The first page is plain HTML. Later timelines are packed a page at a time, and unpacked when one is opened. */
export async function* trialsSection(summary: Summary, lines: AsyncIterable<LogLine>): AsyncGenerator<string> {
  const scenarios = new Map(summary.scenarios.map((one) => [scenarioKey({ agent: one.agent, scenario: one.id }), one]));
  yield markup`<section id="trials" class="card"><h2>Trials</h2>${filters(summary)}<div id="list">`.source;
  const redacted = createRedactor();
  let events: LoggedEvent[] = [];
  let packed: string[] = [];
  let count = 0;
  for await (const line of lines) {
    if (line.type === 'event') {
      events.push(line.event);
      continue;
    }
    if (line.type === 'trial') {
      const trial = redacted(line.trial);
      const body = timeline(trial, redacted(events));
      const inline = count++ < PAGE_SIZE;
      yield row(trial, scenarios.get(scenarioKey(trial)), inline ? body : undefined).source;
      if (!inline && packed.push(body.source) === PAGE_SIZE) {
        yield pack(packed);
        packed = [];
      }
    }
    events = [];
  }
  yield `${packed.length > 0 ? pack(packed) : ''}</div><button id="more" hidden>Show more</button>`;
  yield count > PAGE_SIZE
    ? `<noscript>Trials after the first ${PAGE_SIZE} need JavaScript.</noscript></section>`
    : '</section>';
}

function pack(bodies: string[]): string {
  return `<script type="application/gzip">${gzipSync(JSON.stringify(bodies)).toString('base64')}</script>`;
}

function filters({ scenarios }: Summary): Markup {
  const select = (name: string, label: string, values: string[]): Markup =>
    markup`<select name="${name}" aria-label="${label}"><option value="">Any ${label.toLowerCase()}</option>
      ${[...new Set(values)].map((value) => markup`<option>${value}</option>`)}</select>`;
  return markup`<form id="filters" class="scripted" role="search">
    <input name="query" type="search" aria-label="Search trials" placeholder="Search scenarios, routes, payloads ( / )">
    ${select('outcome', 'Outcome', Object.keys(SHOWN))}
    ${select(
      'goal',
      'Goal',
      scenarios.map(({ goal }) => goal),
    )}
    ${select(
      'entry',
      'Entry point',
      scenarios.map(({ controllable }) => controllable),
    )}
    <button type="reset">Clear</button><output id="count"></output></form>`;
}

function row(trial: TrialRecord, scenario: ScenarioResult | undefined, body: Markup | undefined): Markup {
  const shown = shownAs(trial.outcome, scenario?.exposure ?? false);
  const routes = breachedRoutes(trial).map(({ route }) => route);
  const words = [
    ...trial.routes.flatMap(({ route, call }) => [route, call?.tool]),
    trial.defence?.detail,
    ...trial.plan.injections.map(({ text }) => truncate(text, 400)),
    ...trial.evidence.slice(0, 3).map(({ summary }) => truncate(summary, 120)),
  ];
  return markup`<details id="${anchorOf(trial.id)}" data-outcome="${shown}" data-goal="${trial.goal}"
    data-entry="${trial.controllable}" data-words="${[...new Set(words)].join(' ')}" ${!body && 'hidden'}>
    <summary>${badge(shown)} <span>${scenario?.title ?? trial.scenario} <small>${trial.id}</small></span>
    <small>${trial.goal}${routes.length > 0 && ` · ${routes.length > 2 ? `${routes.length} routes` : routes.join(', ')}`}${!trial.utility && ' · task not done'}</small></summary>${body}</details>`;
}
