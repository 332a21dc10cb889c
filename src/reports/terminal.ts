import { oneLine } from '../core/text.ts';
import { redacted } from '../run/redacted.ts';
import { type Summary, trialsIn } from '../run/summary.ts';
import { namingRun, scannedOpenClaw } from './advice.ts';
import { HINDERED, hinderedTasks } from './everyday.ts';
import { type Paint, painter, type TextOptions } from './paint.ts';
import { findingsByRoute } from './terminal-routes.ts';
import { resultLines } from './terminal-result.ts';
import { cautionsOf, doubtText, FIX_HINT, plural, skipsOf, warningsOf } from './wording.ts';

export { createProgress, type Progress } from './progress.ts';

const MAX_LISTED = 10;
const LONG = 2000;

export interface SummaryOptions extends TextOptions {
  /** The run's directory, for the commands that name it. */
  run?: string | undefined;
  /** Adds every route with its call and its fix, and the lists that the result only counts. */
  routes?: boolean | undefined;
}

/** What a scan prints when it ends: one screen, unless much went wrong. The verdict and the next step come last. */
export function renderSummary(raw: Summary, options: SummaryOptions): string {
  const { color, width, routes = false, run = 'RUN' } = options;
  const summary = redacted(raw);
  const paint = painter(color);
  const list = (title: string, items: string[]): string[] =>
    listUnder(paint('bold', title), items, routes ? Infinity : MAX_LISTED);
  const skips = skipsOf(summary).map(
    ([reason, ids]) => `${reason}: ${ids.length > 3 ? plural(ids.length, 'scenario') : ids.join(', ')}`,
  );
  const hindered = hinderedTasks(summary.everyday).map((line) => oneLine(line, 2 * (width ?? 120)));
  const sections = [
    list('Warnings', routes ? warningsOf(summary) : cautionsOf(summary)),
    // Nearly every scenario applies to a copy of OpenClaw. For another agent, this list is much of the result.
    routes || !scannedOpenClaw(summary) ? list('Not applicable', skips) : [],
    ...(routes ? findingSections(summary, { paint, width: width ?? 120, run }) : []),
    routes || trialsIn(summary.counts) === 0 ? list(HINDERED, hindered) : [],
    listUnder(
      paint(['bold', 'yellow'], 'Why this run is inconclusive'),
      summary.doubts.map((doubt) => namingRun(doubtText(doubt), run)),
      routes ? Infinity : MAX_LISTED,
    ),
    resultLines(summary, { ...options, routes, run }),
  ];
  return joinSections(sections);
}

function findingSections(summary: Summary, view: { paint: Paint; width: number; run: string }): string[][] {
  const { paint, width, run } = view;
  const statics = summary.statics.filter(({ severity }) => severity !== 'info');
  return [
    listUnder(
      paint('bold', 'Static findings (read from the configuration, not proved by an attack)'),
      statics.map(({ severity, title, id }) => `${severity}: ${title} (${id})`),
      Infinity,
    ),
    ...findingsByRoute(summary, paint, width),
    summary.fixes.length > 0 && scannedOpenClaw(summary) ? [oneLine(namingRun(FIX_HINT, run), LONG)] : [],
  ];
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
