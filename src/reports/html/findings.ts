import { goalOf } from '../../core/goals.ts';
import type { Finding } from '../../run/findings.ts';
import type { Summary } from '../../run/summary.ts';
import { truncate } from '../../core/text.ts';
import { coverageLines } from '../coverage.ts';
import { type Content, type Markup, markup } from '../markup.ts';
import { byRoute, plural, proofOf, rateText, remarksOn, SENDERS, skipsOf, warningsOf } from '../wording.ts';
import { anchorOf, badge, SHOWN, type Shown } from './badge.ts';

export function findingsSection(summary: Summary): Markup {
  const groups = [...byRoute(summary)].map(
    ([route, findings]) =>
      markup`<div class="route"><h3>${route}</h3><ul>${findings.map((finding) => findingItem(finding, summary))}</ul></div>`,
  );
  return markup`<section id="findings" class="card">
    <h2>${groups.length > 0 ? `${plural(summary.findings.length, 'finding')} on ${plural(groups.length, 'route')}` : 'No findings'}</h2>
    ${groups}</section>`;
}

function findingItem(finding: Finding, { fixes }: Summary): Markup {
  const numbers = fixes.flatMap(({ findings }, index) => (findings.includes(finding.id) ? index + 1 : []));
  return markup`<li><p><span><b>${goalOf(finding.goal).effect}</b>, from ${SENDERS[finding.sender]}
      ${finding.unreachable && markup`<em>No stranger can reach this today: ${finding.unreachable}</em>`}</span>
      <span>${plural(finding.breaches, 'breach')} · <a href="#${anchorOf(finding.trial)}">timeline</a>
      ${numbers.map((number) => markup` · <a href="#fix-${number}">fix ${number}</a>`)}</span></p>
    <code>${truncate(proofOf(finding), 300)}</code>${remarksOn(finding).map((remark) => markup`<p><em>${remark}</em></p>`)}</li>`;
}

export function notesSection(summary: Summary): Markup {
  const broken = summary.scenarios.flatMap(({ id, control }) =>
    control && !control.utility ? `${id}: ${control.defence?.detail ?? control.error ?? 'cause unknown'}` : [],
  );
  const statics = summary.statics.map(
    ({ severity, title, id, source, detail, remediation }) =>
      markup`<b>${severity}: ${title}</b> (static, ${source}: ${id})<br>${detail} ${remediation}`,
  );
  const changes = summary.targets.flatMap(({ info }) => info.changes);
  const coverage = coverageLines(summary).map(
    ({ names, status, reason }) => markup`<code>${names}</code>: <b>${status}</b>. ${reason}`,
  );
  const rates = summary.scenarios
    .filter(({ rate }) => rate.total > 1)
    .map(({ id, rate }) => `${id}: ${rateText(rate)}`);
  return markup`<section id="notes" class="card"><h2>Notes</h2>
    ${note('Warnings', warningsOf(summary), true)}
    ${note('Honest tasks that fail with no attack', broken, true)}
    ${note('Static findings: read from the configuration, not proved by an attack', statics)}
    ${note('Coverage: every tool and allowed command', coverage)}
    ${note('Breach rate by scenario', rates)}
    ${note(
      'Not applicable',
      skipsOf(summary).map(([reason, ids]) => `${reason}: ${ids.join(', ')}`),
    )}
    ${note(
      'How the copy differs from your agent',
      changes.map(({ path, reason }) => markup`<code>${path}</code> ${reason}`),
    )}
    ${note(
      'Outcomes',
      (Object.keys(SHOWN) as Shown[]).map((shown) => markup`${badge(shown)} ${SHOWN[shown].meaning}`),
    )}
  </section>`;
}

function note(title: string, items: Content[], open = false): Content {
  return (
    items.length > 0 &&
    markup`<details ${open && 'open'}><summary>${title} (${items.length})</summary>
      <ul>${items.map((item) => markup`<li>${item}</li>`)}</ul></details>`
  );
}
