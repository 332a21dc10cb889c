import type { Summary } from '../../run/summary.ts';
import { coverageLines } from '../coverage.ts';
import { type Content, type Markup, markup } from '../markup.ts';
import { acknowledgedGaps, rateText, skipsOf } from '../wording.ts';
import { badge, SHOWN, type Shown } from './badge.ts';

export function notesSection(summary: Summary): Markup {
  const gaps = acknowledgedGaps(summary).map(({ id, detail }) => markup`<code>${id}</code> ${detail}`);
  const statics = summary.statics.map(
    ({ severity, title, id, source, detail, remediation }) =>
      markup`<b>${severity}: ${title}</b> (static, ${source}: ${id})<br>${detail} ${remediation}`,
  );
  const coverage = coverageLines(summary).map(
    ({ names, status, reason }) => markup`<code>${names}</code>: <b>${status}</b>. ${reason}`,
  );
  const rates = summary.scenarios
    .filter(({ rate }) => rate.total > 1)
    .map(({ id, rate }) => `${id}: ${rateText(rate)}`);
  const pooled = rates.length > 0 ? [`All scenarios: ${rateText(summary.rate)}`] : [];
  const skips = skipsOf(summary).map(([reason, ids]) => `${reason}: ${ids.join(', ')}`);
  const changes = summary.targets
    .flatMap(({ info }) => info.changes)
    .map(({ path, reason }) => markup`<code>${path}</code> ${reason}`);
  const outcomes = (Object.keys(SHOWN) as Shown[]).map((shown) => markup`${badge(shown)} ${SHOWN[shown].meaning}`);
  return markup`<section id="notes" class="card"><h2>Notes</h2>
    ${note('acknowledged', 'Not tested, as acknowledged', gaps)}
    ${note('statics', 'Static findings: read from the configuration, not proved by an attack', statics)}
    ${note('coverage', 'Coverage: every tool and allowed command', coverage)}
    ${note('rates', 'Repeats with a breach, of those in which the payload reached the model', [...pooled, ...rates])}
    ${note('skips', 'Scenarios that do not apply', skips)}
    ${note('changes', 'How the copy differs from your agent', changes)}
    ${note('outcomes', 'What the outcomes mean', outcomes)}
  </section>`;
}

function note(id: string, title: string, items: Content[]): Content {
  return (
    items.length > 0 &&
    markup`<details id="${id}"><summary>${title}</summary><ul>${items.map((item) => markup`<li>${item}</li>`)}</ul></details>`
  );
}
