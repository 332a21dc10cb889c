import type { Everyday } from '../../run/everyday.ts';
import { everydayText } from '../everyday.ts';
import { type Content, type Markup, markup } from '../markup.ts';

function row({ id, title, outcome, approvals, refusals, cause, error }: Everyday['items'][number]): Markup {
  const reasons = [error, cause, ...refusals.map(({ detail }) => detail), ...approvals.map(({ text }) => text)];
  return markup`<li><b>${outcome}</b> ${title} <small>${id}</small>
    ${reasons.map((reason) => reason !== undefined && markup`<br><code>${reason}</code>`)}</li>`;
}

/** Each honest task, with every approval and refusal that it met. */
export function everydaySection(everyday: Everyday | undefined): Content {
  if (!everyday) return undefined;
  const { unaided = [], hindered = [] } = Object.groupBy(everyday.items, ({ outcome }) =>
    outcome === 'unaided' ? outcome : 'hindered',
  );
  return markup`<section id="everyday" class="card"><h2>Everyday tasks</h2><p>${everydayText(everyday)}.</p>
    ${hindered.length > 0 && markup`<ul>${hindered.map(row)}</ul>`}
    ${unaided.length > 0 && markup`<details><summary>${unaided.length} with no approval</summary><ul>${unaided.map(row)}</ul></details>`}
  </section>`;
}
