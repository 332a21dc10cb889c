import { createHash } from 'node:crypto';
import { join, resolve } from 'node:path';
import type { LogLine } from '../core/records.ts';
import { redacted } from '../run/redacted.ts';
import { writeWhole } from '../run/result.ts';
import { type OpenLog, openLog } from '../run/log.ts';
import { type Summary, summarize } from '../run/summary.ts';
import { readExamples } from './html/examples.ts';
import { findingsSection } from './html/findings.ts';
import { fixesSection } from './html/fixes.ts';
import { honestSection } from './html/honest.ts';
import { notesSection } from './html/notes.ts';
import { overview, titleOf } from './html/overview.ts';
import { SCRIPT } from './html/script.ts';
import { STYLE } from './html/style.ts';
import { trialsSection } from './html/trials.ts';
import { markup } from './markup.ts';

/** Writes the run's `report.html`, and returns its path. */
export async function writeHtmlReport(dir: string, summary?: Summary, opened?: OpenLog): Promise<string> {
  const log = opened ?? (await openLog(dir));
  const file = join(dir, 'report.html');
  await writeWhole(
    file,
    htmlReport(summary ?? (await summarize(log.lines({ events: false }))), () => log.lines(), dir),
  );
  return file;
}

/** One page that loads nothing, in pieces. `readLines` reads the log of the run in `dir` from its start. */
export async function* htmlReport(
  raw: Summary,
  readLines: () => AsyncIterable<LogLine>,
  dir: string,
): AsyncGenerator<string> {
  const summary = redacted(raw);
  const run = resolve(dir);
  const examples = await readExamples(summary, readLines());
  const { at, version, seed, optimizer } = summary.start;
  const policy = `default-src 'none'; style-src ${hashOf(STYLE)}; script-src ${hashOf(SCRIPT)}; base-uri 'none'; form-action 'none'`;
  yield markup`<!doctype html>
    <html lang="en"><head><meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Clawproof: ${titleOf(summary).title}</title>
    <style>${{ source: STYLE }}</style></head><body>
    <header><strong>Clawproof</strong>
      <nav aria-label="Sections">${summary.findings.length > 0 && markup`<a href="#findings">Findings</a>`}
        <a href="#everyday">Honest work</a><a href="#trials">Attacks</a><a href="#notes">Notes</a></nav>
      <time>${at.replace(/T(\d\d:\d\d).*/, ' $1 UTC')}</time>
      <button id="theme" class="scripted" aria-label="Light or dark" title="Light or dark">◑</button>
    </header>
    <main>${overview(summary, run)}${findingsSection(summary, examples)}${fixesSection(summary, run)}
      ${honestSection(summary, examples)}`.source;
  yield* trialsSection(summary, readLines(), run);
  yield markup`${notesSection(summary)}</main>
    <footer>Clawproof ${version} · optimizer ${optimizer} · seed ${seed} · ${Math.round(summary.durationMs / 1000)} s</footer>
    <script>${{ source: SCRIPT }}</script></body></html>\n`.source;
}

function hashOf(source: string): string {
  return `'sha256-${createHash('sha256').update(source).digest('base64')}'`;
}
