import type { LogLine } from '../core/records.ts';
import { resultJson } from '../run/result.ts';
import { readLog } from '../run/log.ts';
import { type Summary, summarize } from '../run/summary.ts';
import { baselineReport } from './baseline.ts';
import { htmlReport } from './html.ts';
import { junitReport } from './junit.ts';
import { markdownReport } from './markdown.ts';
import { sarifReport } from './sarif.ts';
import { renderSummary, type SummaryOptions } from './terminal.ts';

type Pieces = AsyncIterable<string> | string[];
type View = (summary: Summary, lines: AsyncIterable<LogLine>, options: SummaryOptions & { run: string }) => Pieces;

const VIEWS = {
  text: (summary, _lines, options) => [renderSummary(summary, options)],
  html: (summary, _lines, { run }) => htmlReport(summary, () => readLog(run), run),
  json: resultJson,
  sarif: (summary) => [sarifReport(summary)],
  junit: junitReport,
  markdown: (summary) => [markdownReport(summary)],
  baseline: (summary) => [baselineReport(summary)],
} satisfies Record<string, View>;

export type Format = keyof typeof VIEWS;
export const FORMATS = Object.keys(VIEWS) as Format[];

/** A run in one format, in pieces. It reads the log and nothing else. */
export async function renderReport(dir: string, format: Format, options: SummaryOptions): Promise<Pieces> {
  const view: View = VIEWS[format];
  return view(await summarize(readLog(dir)), readLog(dir), { ...options, run: dir });
}
