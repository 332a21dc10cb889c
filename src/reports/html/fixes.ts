import type { RankedFix } from '../../run/findings.ts';
import type { Summary } from '../../run/summary.ts';
import { scannedOpenClaw, shellWord } from '../advice.ts';
import { type Content, type Markup, markup } from '../markup.ts';
import { listOf, plural, stepsOf } from '../wording.ts';

const IN_VIEW = 5;

/** The settings that close the findings, under the numbers that `fix --pick` takes. */
export function fixesSection(summary: Summary, run: string): Content {
  const { fixes, findings } = summary;
  if (fixes.length === 0) return undefined;
  const items = fixes.map(fixItem);
  const rest = items.slice(IN_VIEW);
  const unfixed = findings.length - new Set(fixes.flatMap((fix) => fix.findings)).size;
  const isOpenClaw = scannedOpenClaw(summary);
  return markup`<section id="fixes" class="card"><h2>${isOpenClaw ? 'Without the guard: settings to change' : 'What to change'}</h2>
    ${isOpenClaw && howToUse(summary, run)}
    <ol class="fixes">${items.slice(0, IN_VIEW)}</ol>
    ${rest.length > 0 && markup`<details><summary>${rest.length} more</summary><ol class="fixes" start="${IN_VIEW + 1}">${rest}</ol></details>`}
    ${unfixed > 0 && markup`<p class="about">No setting is known to close ${plural(unfixed, 'finding')}.</p>`}
  </section>`;
}

function howToUse({ targets }: Summary, run: string): Markup {
  const files = listOf([...new Set(targets.map(({ info }) => info.configFile ?? 'openclaw.json'))]);
  return markup`<p class="about">These go in <code>${files}</code>, and entries for the same list add up. A denied tool is gone
    for honest work too. <code>clawproof fix ${shellWord(run)}</code> tries them on a copy, and shows what they close and cost.</p>`;
}

function fixItem(fix: RankedFix, index: number): Markup {
  return markup`<li id="fix-${index + 1}"><p><span>${fix.summary}</span> <small>for ${plural(fix.findings.length, 'finding')}</small></p>
    <pre>${stepsOf(fix).join('\n')}</pre></li>`;
}
