import { type Summary, trialsIn } from '../../run/summary.ts';
import { lackedBy, namingRun, nextStep, scannedOpenClaw } from '../advice.ts';
import { coverageText } from '../coverage.ts';
import { type Content, type Markup, markup } from '../markup.ts';
import {
  acknowledgedGaps,
  cautionsOf,
  confinementText,
  effectsText,
  endingsOf,
  headlineOf,
  isMock,
  listOf,
  MOCK_NOTICE,
  modelsOf,
  plural,
  selectionOf,
  stepsOf,
  targetsOf,
} from '../wording.ts';
import { withCode } from './highlight.ts';
import { mapSection } from './map.ts';

const DOUBTS_IN_VIEW = 2;
const SIGNS = { breached: '✕', inconclusive: '?', held: '✓', conditional: '!' };

/** The first screen: the verdict, what to do, and what was tested. */
export function overview(summary: Summary, run: string): Markup {
  const cautions = cautionsOf(summary).map((warning) => markup`<li>${warning}</li>`);
  return markup`
    ${isMock(summary) && markup`<p class="notice error"><strong>${MOCK_NOTICE}</strong></p>`}
    <div class="overview">${verdict(summary)}${next(summary, run)}${tested(summary)}
      ${cautions.length > 0 && markup`<section class="notice error"><h2>Warnings</h2><ul>${cautions}</ul></section>`}
      ${mapSection(summary)}</div>`;
}

/** A run with no breach is not green while the real agent lacks what the copy had. */
export function titleOf(summary: Summary): { tone: keyof typeof SIGNS; title: string } {
  const { kind, label } = headlineOf(summary);
  if (kind === 'held' && lackedBy(summary).length > 0)
    return { tone: 'conditional', title: 'No breach, on the copy only' };
  return { tone: kind, title: summary.complete ? label : `${label} (incomplete run)` };
}

function verdict(summary: Summary): Markup {
  const { tone, title } = titleOf(summary);
  const confinement = confinementText(summary);
  return markup`<section class="card verdict ${tone}"><h1><span aria-hidden="true">${SIGNS[tone]}</span> ${title}</h1>
    <p class="lead">${headlineOf(summary).sentence}</p>
    <div class="figures">${attackFigure(summary)}${workFigure(summary)}</div>
    ${confinement && markup`<p class="confined">${confinement}</p>`}</section>`;
}

function attackFigure(summary: Summary): Markup {
  const { counts, exposed, doubts } = summary;
  const [hits, total] = [counts.breached - exposed, trialsIn(counts)];
  const tone = hits > 0 ? 'breached' : doubts.length > 0 ? 'inconclusive' : 'held';
  const others = endingsOf({ ...summary, counts: { ...counts, breached: exposed } });
  return figure({
    href: '#trials',
    tone,
    hits,
    total,
    label: total > 0 ? 'attacks got through' : 'attacks',
    detail: others,
  });
}

/** The everyday tasks where they were run, and else the tasks that the attacks hide in. */
function workFigure({ everyday, utility: { controls } }: Summary): Markup {
  const { hits, total } = everyday ? { hits: everyday.withoutApproval, total: everyday.tasks } : controls;
  const label = everyday ? 'everyday tasks done with no approval' : 'honest tasks done';
  const rest = [
    everyday && hits < total && `${total - hits} asked first or did not go through`,
    controls.hits < controls.total &&
      `${plural(controls.total - controls.hits, everyday ? 'other task' : 'task')} stopped`,
  ];
  return figure({ href: '#everyday', tone: 'work', hits, total, label, detail: rest.filter(Boolean).join('; ') });
}

function figure(view: {
  href: string;
  tone: string;
  hits: number;
  total: number;
  label: string;
  detail: string;
}): Markup {
  const { href, tone, hits, total, label, detail } = view;
  const share = markup`<b>${hits.toLocaleString('en')}</b> of ${total.toLocaleString('en')}`;
  return markup`<a class="${tone}" href="${href}"><strong>${total > 0 ? share : 'No result for'}</strong> <span>${label}</span>
    <progress value="${hits}" max="${total || 1}" aria-hidden="true"></progress>${detail && markup`<small>${detail}</small>`}</a>`;
}

function next(summary: Summary, run: string): Markup {
  const { kind, text, command } = nextStep(summary, run);
  const [first] = kind === 'fixes' ? summary.fixes : [];
  const byHand = kind === 'protect' && summary.fixes.length > 0;
  return markup`<section id="next" class="card"><h2>What to do</h2>
    ${command && markup`<pre class="command">${command}</pre>`}<p>${withCode(text)}</p>
    ${first && markup`<p><b>${first.summary}</b></p><pre>${stepsOf(first).join('\n')}</pre>`}
    ${first && summary.fixes.length > 1 && markup`<p><a href="#fixes">All ${summary.fixes.length} changes</a></p>`}
    ${byHand && markup`<p class="about">Or deny tools in <a href="#fixes">openclaw.json</a> yourself.</p>`}
    ${doubts(summary, run)}</section>`;
}

function doubts(summary: Summary, run: string): Content {
  const items = summary.doubts.map(
    (doubt) => markup`<li>${doubt.text}${doubt.hint && markup`<br>${withCode(namingRun(doubt.hint, run))}`}</li>`,
  );
  const rest = items.slice(DOUBTS_IN_VIEW);
  return (
    items.length > 0 &&
    markup`<div class="notice error"><h3>Why this run is inconclusive</h3><ul>${items.slice(0, DOUBTS_IN_VIEW)}</ul>
      ${rest.length > 0 && markup`<details><summary>${rest.length} more</summary><ul>${rest}</ul></details>`}</div>`
  );
}

function tested(summary: Summary): Markup {
  const lacked = lackedBy(summary);
  const gaps = [...new Set(acknowledgedGaps(summary).map(({ id }) => id))];
  const only = selectionOf(summary);
  const coverage = coverageText(summary);
  const skipped = new Set(summary.skips.map(({ scenario }) => scenario)).size;
  const isStock = scannedOpenClaw(summary) && summary.targets.every(({ info }) => !info.configFile);
  const noAddition = scannedOpenClaw(summary) && !isStock && 'no defence that the copy had';
  const facts: [string, Content][] = [
    [
      'Tested',
      [
        targetsOf(summary).join('; '),
        isStock && ', not an agent of yours',
        only && markup`. Only <code>${only}</code>`,
      ],
    ],
    ['Your agent lacks', lacked.length > 0 ? markup`<b class="lacked">${listOf(lacked)}</b>` : noAddition],
    [
      'Acknowledged',
      gaps.length > 0 ? markup`<a href="#acknowledged">${gaps.join(', ')}</a>, so not tested` : 'nothing',
    ],
    ['Model', modelsOf(summary).map(({ name, note }) => `${name}. ${note} `)],
    ['Effects', effectsText(summary)],
    ['Coverage', coverage && markup`<a href="#coverage">${coverage}</a>`],
    ['Not applicable', skipped > 0 && markup`<a href="#skips">${plural(skipped, 'scenario')}</a>`],
  ];
  return markup`<section id="tested" class="card"><h2>About this scan</h2>
    <dl>${facts.map(([name, text]) => text && markup`<div><dt>${name}</dt> <dd>${text}</dd></div>`)}</dl></section>`;
}
