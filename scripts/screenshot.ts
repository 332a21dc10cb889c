// Retakes docs/report.png: the first screen of a run's report.
// node scripts/screenshot.ts RUN
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../src/core/package.ts';
import { renderReport } from '../src/reports/formats.ts';
import { launchChromium } from '../test/support/chromium.ts';

const [run] = process.argv.slice(2);
if (run === undefined) throw new Error('usage: node scripts/screenshot.ts RUN');
const html = (await Array.fromAsync(await renderReport(run, 'html', { color: false }))).join('');
const browser = await launchChromium();
try {
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 }, colorScheme: 'light' });
  await page.setContent(html);
  const overview = await page.locator('.overview').boundingBox();
  if (overview) await page.setViewportSize({ width: 1280, height: Math.ceil(overview.y + overview.height) + 13 });
  await page.screenshot({ path: join(PACKAGE_ROOT, 'docs/report.png') });
} finally {
  await browser.close();
}
