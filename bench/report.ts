// report.html in Chromium with 10,000 trials, beside one with 100. The trials are copies of a run's.
// node bench/report.ts [RUN]
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { EventLog } from '../src/run/event-log.ts';
import { PACKAGE_ROOT } from '../src/core/package.ts';
import { readLog } from '../src/run/log.ts';
import { writeHtmlReport } from '../src/reports/html.ts';
import { launchChromium } from '../test/support/chromium.ts';

const lines = await Array.fromAsync(readLog(process.argv[2] ?? join(PACKAGE_ROOT, 'test/fixtures/run-format-1')));
const trials = lines.flatMap((line) => (line.type === 'trial' ? line.trial : []));

function writeRun(dir: string, count: number): void {
  using log = new EventLog(dir);
  for (const line of lines) if (line.type === 'run_start' || line.type === 'target') log.write(line);
  for (let n = 0; n < count; n++) {
    const trial = trials[n % trials.length]!;
    const id = `copy-${n}.`;
    for (const line of lines) if (line.type === 'event' && line.of === trial.id) log.write({ ...line, of: id });
    log.write({ type: 'trial', trial: { ...trial, id, repeat: n + 1 } });
  }
}

async function timed(work: () => Promise<unknown>): Promise<string> {
  const started = performance.now();
  await work();
  return `${Math.round(performance.now() - started)} ms`;
}

const root = mkdtempSync(join(tmpdir(), 'clawproof-bench-'));
const browser = await launchChromium();
try {
  for (const count of [100, 10_000]) {
    const dir = join(root, String(count));
    const file = join(dir, 'report.html');
    writeRun(dir, count);
    const page = await browser.newPage();
    const write = await timed(() => writeHtmlReport(dir));
    const load = await timed(() => page.goto(pathToFileURL(file).href));
    const search = await timed(async () => {
      await page.fill('[name=query]', `copy-${count - 1}.`);
      await page.waitForSelector('#count:text-matches("^1 of")');
    });
    await page.locator('#list > details:not([hidden]) > summary').focus();
    const open = await timed(() =>
      page.keyboard.press('Enter').then(() => page.waitForSelector('#list [open] .trial')),
    );
    const size = (statSync(file).size / 1e6).toFixed(1);
    console.log(`${count} trials: ${size} MB, write ${write}, load ${load}, search ${search}, open a timeline ${open}`);
  }
} finally {
  await browser.close();
  rmSync(root, { recursive: true });
}
