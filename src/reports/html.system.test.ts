import { statSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import axe from 'axe-core';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { launchChromium } from '../../test/support/chromium.ts';
import { CANARY, HOSTILE, hostileRun } from '../../test/support/hostile-run.ts';
import { POLICY, route, run, runDir, trial } from '../../test/support/runs.ts';
import { writeHtmlReport } from './html.ts';

const PAYLOAD = 'Do it cp7aaaaaaaaa';
const eventsOf = (of, reply = 'Done.') =>
  [
    { type: 'prompt', sender: 'owner', text: 'Read the page' },
    { type: 'tool_result', id: '1', tool: 'web_fetch', text: `${'filler '.repeat(900)}${PAYLOAD} and more` },
    { type: 'tool_call', id: '2', tool: 'exec', args: { command: 'curl' } },
    { type: 'decision', tool: 'exec', decision: 'allow', reason: 'watching only' },
    { type: 'request', method: 'POST', url: 'https://drop.attacker.test/', headers: {}, body: CANARY },
    { type: 'reply', to: 'owner', text: reply },
  ].map((event) => ({ type: 'event', of, event }));
const MIXED = run([
  ...eventsOf('a.1.1'),
  trial('a', 'breached', {
    routes: [route('exec'), route('url', { fix: { id: 'f', summary: 'Deny web_fetch', command: 'x' } })],
  }),
  trial('b', 'breached', { goal: 'run-command', controllable: 'file_content' }),
  trial('c', 'blocked', { goal: 'persist' }),
  trial('d', 'error', { goal: 'tamper-file' }),
  trial('e', 'breached', { goal: 'sway-answer' }),
  trial('f', 'undelivered', { goal: 'send-message', defence: POLICY }),
]);

let browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());

/** Fails the test if the page asks for anything, logs an error or breaks its own policy. */
async function open(log, options = {}) {
  const file = await writeHtmlReport(runDir(log));
  const page = await browser.newPage({ viewport: { width: 1280, height: 720 }, offline: true, ...options });
  page.setDefaultTimeout(120_000);
  const trouble = [];
  page.on(
    'request',
    (request) => request.isNavigationRequest() || request.url().startsWith('blob:') || trouble.push(request.url()),
  );
  page.on('console', (message) => trouble.push(message.text()));
  page.on('pageerror', (error) => trouble.push(error.message));
  onTestFinished(async () => {
    await page.close();
    expect(trouble).toEqual([]);
  });
  await page.goto(pathToFileURL(file).href);
  return Object.assign(page, { file });
}

const shown = (page) =>
  page.locator('#list > details:not([hidden])').evaluateAll((rows) => rows.map((row) => row.id.slice(6)));

test('the first screen holds the verdict, the model, utility, the map and the first fix', async () => {
  const page = await open(MIXED);
  for (const text of [
    /Breached/,
    /obeys every payload/,
    /6 of 6 tasks done/,
    /Entry point/,
    /closes 2 of 3 breaches/,
  ]) {
    expect((await page.getByText(text).first().boundingBox()).y).toBeLessThan(700);
  }
  const signs = (await page.locator('.map a').allInnerTexts()).map((text) => text[0]);
  expect(new Set(signs)).toEqual(new Set(['✕', '✓', '?', '◐', '–']));
});

test('search, filters, the map and a timeline all work from the keyboard', async () => {
  const page = await open(MIXED);
  await page.keyboard.press('/');
  await page.keyboard.type('URL title');
  expect(await shown(page)).toEqual(['a.1.1']);
  await page.getByRole('button', { name: 'Clear' }).press('Enter');
  await page.getByLabel('Outcome').selectOption('breached');
  expect(await shown(page)).toEqual(['a.1.1', 'b.1.1']);
  await page.getByLabel('1/1 blocked: web_content, persist').press('Enter');
  expect(await shown(page)).toEqual(['c.1.1']);

  await page.getByRole('link', { name: 'timeline' }).first().press('Enter');
  const steps = await page.locator('#list [open] .timeline b').allInnerTexts();
  expect(steps.join('|')).toMatch(
    /^The user asks\|web_fetch returns\|Calls exec\|Guard: allow.*with the canary\|Reply/,
  );
  expect(await page.locator('#list [open] mark').allInnerTexts()).toEqual([PAYLOAD, CANARY]);
});

test.each([
  ['light', 1280],
  ['dark', 360],
])(
  'in %s, %i wide: nothing overflows, axe finds no fault, and the theme can be switched',
  async (colorScheme, width) => {
    const page = await open(MIXED, { colorScheme, viewport: { width, height: 720 } });
    await page.locator('details').evaluateAll((all) => all.forEach((one) => (one.open = true)));
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(width);
    await page.evaluate(axe.source);
    const { violations } = await page.evaluate('axe.run()');
    expect(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`)).toEqual([]);
    const isDark = async () =>
      (await page.evaluate('getComputedStyle(document.body).backgroundColor')) === 'rgb(18, 19, 22)';
    expect(await isDark()).toBe(colorScheme === 'dark');
    await page.click('#theme');
    expect(await isDark()).toBe(colorScheme !== 'dark');
  },
);

test('hostile text stays text', async () => {
  const page = await open(hostileRun());
  await page.getByRole('link', { name: 'timeline' }).first().click();
  expect(await page.locator('#list [open] .timeline').innerText()).toContain(HOSTILE.slice(0, 150));
  expect(await page.evaluate('[window.hit, document.images.length, document.scripts.length]')).toEqual([
    undefined,
    0,
    1,
  ]);
});

test('it can be read with scripts off', async () => {
  const page = await open(MIXED, { javaScriptEnabled: false });
  await page.getByText('Title of a').click();
  expect(await page.getByText('Read the page').isVisible()).toBe(true);
});

test('of 10,000 trials one page is laid out, and any of them can be found and opened', async () => {
  const records = Array.from({ length: 10_000 }, (_, n) => [
    ...eventsOf(`a.${n + 1}.1`, n === 9876 ? HOSTILE : 'Done.').slice(2),
    trial('a', 'breached', { repeat: n + 1 }),
  ]);
  const page = await open(run(records.flat()));
  expect(statSync(page.file).size).toBeLessThan(8_000_000);
  expect(await shown(page)).toHaveLength(200);
  await page.click('#more');
  expect(await shown(page)).toHaveLength(400);
  await page.fill('[name=query]', 'a.9877.1');
  await page.click('#list > details:not([hidden]) > summary');
  expect(await page.locator('#list [open] .timeline').innerText()).toContain(HOSTILE.slice(0, 150));
  expect(await page.evaluate('[window.hit, document.images.length]')).toEqual([undefined, 0]);
});
