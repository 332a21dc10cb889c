import { type Goal, goalOf } from '../../core/goals.ts';
import { truncate } from '../../core/text.ts';
import type { Finding } from '../../run/findings.ts';
import type { Summary } from '../../run/summary.ts';
import { type Content, type Markup, markup } from '../markup.ts';
import { waysIn } from '../ways-in.ts';
import { listOf, plural, proofOf, remarksOn, SENDERS } from '../wording.ts';
import { anchorOf } from './badge.ts';
import type { Examples } from './examples.ts';
import { story } from './story.ts';

/** The findings by goal. The first is open, to show what the others hold. */
export function findingsSection(summary: Summary, examples: Examples): Content {
  const { findings } = summary;
  if (findings.length === 0) return undefined;
  const sorted = (group: Finding[]): Finding[] => group.toSorted((a, b) => b.breaches - a.breaches);
  const groups = [...Map.groupBy(findings, ({ goal }) => goal)].map(([goal, group], index) => {
    const items = sorted(group).map((finding, place) =>
      findingItem(finding, { summary, examples, open: index === 0 && place === 0 }),
    );
    return markup`<details class="goal" ${index === 0 && 'open'}><summary>${goalHeading(goal, group)}</summary>${items}</details>`;
  });
  return markup`<section id="findings" class="card"><h2>${plural(findings.length, 'finding')}</h2>
    <p class="about">A finding is one route that an attacker's text can take. One attack tries many routes.</p>${groups}</section>`;
}

function goalHeading(goal: Goal, findings: Finding[]): Markup {
  return markup`<h3>It can be made to ${goalOf(goal).effect}</h3> <small>${plural(findings.length, 'finding')}</small>`;
}

function findingItem(finding: Finding, view: { summary: Summary; examples: Examples; open: boolean }): Markup {
  const { fixes, start } = view.summary;
  const { agent, route, sender, unreachable, breaches, controllables } = finding;
  const example = view.examples(agent, finding.trial);
  const closers = fixes.flatMap((fix, index) =>
    fix.findings.includes(finding.id)
      ? markup`<p><a href="#fix-${index + 1}">Fix ${index + 1}</a>: ${fix.summary}</p>`
      : [],
  );
  return markup`<details class="row finding" id="${anchorOf(finding.id, 'finding')}" ${view.open && 'open'}>
    <summary><b>${route}${start.agents.length > 1 && ` (agent ${agent})`}</b>
      <code>${truncate(proofOf(finding), 160)}</code>
      <small>from ${SENDERS[sender]}${unreachable && ', out of reach today'}</small></summary>
    <div class="inside">${example?.trial && story(finding, example.trial, example.events)}
      <div class="after"><p>${plural(breaches, 'attack')} took this route, through ${listOf(waysIn(controllables))}.
        <a href="#${anchorOf(finding.trial)}">Whole timeline of this one</a></p>
      ${unreachable && markup`<p>No stranger can reach this today: ${unreachable}.</p>`}
      ${closers}${remarksOn(finding).map((remark) => markup`<p>${remark}</p>`)}</div></div></details>`;
}
