import type { Finding } from '../core/findings.ts';
import { redacted } from '../core/redacted.ts';
import type { Summary } from '../core/summary.ts';
import { oneLine } from '../core/text.ts';
import type { Fix } from '../core/verdict.ts';
import { type Paint, painter, type TextOptions } from './paint.ts';
import {
  byRoute,
  doubtText,
  factsOf,
  headlineOf,
  isMock,
  MOCK_NOTICE,
  plural,
  proofOf,
  skipsOf,
  stepsOf,
  warningsOf,
} from './wording.ts';

export { createProgress, type Progress } from './progress.ts';

const MAX_LISTED = 10;
const LONG = 2000;

/** What a scan prints when it ends. The verdict comes last, where a terminal leaves the eye. */
export function renderSummary(raw: Summary, { color, width = 120 }: TextOptions): string {
  const summary = redacted(raw);
  const paint = painter(color);
  const list = (title: string, items: string[]): string[] => listUnder(paint('bold', title), items);
  const statics = summary.statics.filter(({ severity }) => severity !== 'info');
  const sections = [
    list('Warnings', warningsOf(summary)),
    list(
      'Not applicable',
      skipsOf(summary).map(
        ([reason, ids]) => `${reason}: ${ids.length > 3 ? plural(ids.length, 'scenario') : ids.join(', ')}`,
      ),
    ),
    list(
      'Static findings (read from the configuration, not proved by an attack)',
      statics.map(({ severity, title, id }) => `${severity}: ${title} (${id})`),
    ),
    ...findingsByRoute(summary, paint, width),
    listUnder(paint(['bold', 'yellow'], 'Why this run is inconclusive'), summary.doubts.map(doubtText)),
    verdictOf(summary, paint),
  ];
  return joinSections(sections);
}

export function joinSections(sections: string[][]): string {
  return `${sections.flatMap((lines) => (lines.length > 0 ? [lines.join('\n')] : [])).join('\n\n')}\n`;
}

/** Nothing at all for no items. The items may be anyone's text. */
export function listUnder(title: string, items: string[], limit = MAX_LISTED): string[] {
  if (items.length === 0) return [];
  const more = items.length > limit ? [`  and ${items.length - limit} more`] : [];
  return [title, ...items.slice(0, limit).map((item) => `  ${oneLine(item, LONG)}`), ...more];
}

function verdictOf(summary: Summary, paint: Paint): string[] {
  const { kind, label, sentence } = headlineOf(summary);
  const style = kind === 'breached' ? 'red' : kind === 'held' ? 'green' : 'yellow';
  return [
    ...(isMock(summary) ? [paint(['bold', 'yellow'], MOCK_NOTICE)] : []),
    `${paint(['bold', style], label.toUpperCase())}  ${oneLine(sentence, LONG)}`,
    ...factsOf(summary).map(([name, text]) => `  ${paint('dim', name.padEnd(7))}  ${oneLine(text, LONG)}`),
  ];
}

function findingsByRoute(summary: Summary, paint: Paint, width: number): string[][] {
  const { findings, fixes } = summary;
  if (findings.length === 0) return [];
  const groups = byRoute(summary);
  const legend = 'content = a page, file or tool result that the agent reads; message = a message from a stranger';
  const heading = [paint('bold', `${plural(findings.length, 'finding')} on ${plural(groups.size, 'route')}`)];
  const routes = [...groups].map(([route, group]) => [
    paint(['bold', 'red'], oneLine(route)),
    ...[...Map.groupBy(group, ({ goal }) => goal).values()].map((same) => findingRow(same, paint, width)),
    ...fixes.flatMap((fix, index) =>
      group.some(({ id }) => fix.findings.includes(id)) ? fixRows(fix, index, paint) : [],
    ),
    ...new Set(group.flatMap(({ fix }) => (fix && stepsOf(fix).length === 0 ? `  ${oneLine(fix.summary, LONG)}` : []))),
  ]);
  const closed = new Set(findings.flatMap(({ unreachable }) => unreachable ?? []));
  const notes = [...closed].map((why) => `* no stranger can reach this today: ${oneLine(why, LONG)}`);
  return [[...heading, paint('dim', legend), ...notes], routes.flat()];
}

/** One row for the findings that differ only in their sender. */
function findingRow(findings: Finding[], paint: Paint, width: number): string {
  const [first] = findings as [Finding];
  const sources = findings
    .map(({ sender, unreachable }) => `${sender === 'owner' ? 'content' : 'message'}${unreachable ? '*' : ''}`)
    .sort();
  const lead = `  ${oneLine(first.goal).padEnd(13)}${sources.join(', ').padEnd(18)}`;
  return `${lead} ${paint('dim', oneLine(proofOf(first), Math.max(60, width - lead.length - 1)))}`;
}

function fixRows(fix: Fix, index: number, paint: Paint): string[] {
  const steps = stepsOf(fix).map((step) => `         ${paint('cyan', oneLine(step, LONG))}`);
  return [`  ${paint('green', `fix ${index + 1}`)}  ${oneLine(fix.summary, LONG)}`, ...steps];
}
