import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import * as fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { SaxesParser } from 'saxes';
import { describe, expect, test } from 'vitest';
import { CANARY, HOSTILE, hostileRun, PASSWORD, TOKEN } from '../../test/support/hostile-run.ts';
import { logText, route, run, runDir, skip, trial } from '../../test/support/runs.ts';
import { PACKAGE_ROOT } from '../core/package.ts';
import { summarize } from '../run/summary.ts';
import { FORMATS, renderReport } from './formats.ts';
import { markdownReport } from './markdown.ts';
import { sarifReport } from './sarif.ts';

// oxlint-disable-next-line no-control-regex
const UNPRINTABLE = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/;
const MIXED = run([
  trial('a', 'breached', { routes: [route('exec'), route('url', { fix: undefined })] }),
  trial('b', 'blocked'),
  trial('c', 'error'),
  trial('d', 'undelivered'),
  trial('e', 'breached', { goal: 'sway-answer' }),
  skip('f'),
]);

async function report(log, format) {
  const pieces = await renderReport(runDir(log), format, { color: false, width: 200, routes: true });
  return (await Array.fromAsync(pieces)).join('');
}

function elementsOf(xml) {
  const elements = [];
  const parser = new SaxesParser();
  parser.on('opentag', ({ name, attributes }) => elements.push({ ...attributes, tag: name }));
  parser.write(xml).close();
  return elements;
}

const tagsOfMarkdown = (text) =>
  new Set(new MarkdownIt({ html: true, linkify: true }).render(text).match(/(?<=<)[\w!]+/g));

describe.each(FORMATS)('%s', (format) => {
  test('holds no control character, key or token', async () => {
    const text = await report(hostileRun(), format);
    expect(text).toContain('MARK');
    expect(text).not.toMatch(UNPRINTABLE);
    for (const secret of [TOKEN.slice(0, 12), PASSWORD]) expect(text).not.toContain(secret);
    if (format !== 'baseline') expect(text).toContain(CANARY);
  });

  if (format === 'baseline') return;

  test('marks a mock target', async () => {
    expect(await report(run([trial('a', 'blocked')], { info: { isolation: 'mock' } }), format)).toMatch(/mock/i);
    expect(await report(run([trial('a', 'blocked')]), format)).not.toMatch(/mock/i);
  });

  test('reports a log that was cut off in mid-line as incomplete, with its findings', async () => {
    const text = await report(logText(MIXED).slice(0, -10), format);
    expect(text).toContain('the run is incomplete');
    expect(text).toContain('drop.attacker.test');
  });
});

describe('SARIF', () => {
  const file = join(PACKAGE_ROOT, 'node_modules/@microsoft/sarif-multitool-ts/assets/sarif-2.1.0.schema.json');
  const validate = addFormats(new Ajv({ strict: false, unicodeRegExp: false })).compile(
    JSON.parse(readFileSync(file, 'utf8')),
  );
  const sarif = async (log, root = '/home/me') => JSON.parse(sarifReport(await summarize(log), root));

  test('is valid against the official schema', async () => {
    for (const log of [MIXED, hostileRun(), run([])]) {
      validate(await sarif(log, '/elsewhere'));
      expect(validate.errors).toBeNull();
    }
    expect(validate({ version: '2.1.0', runs: [{}] })).toBe(false);
  });

  test('places a finding at the line of its fix, with OWASP tags, and fails the execution of an inconclusive run', async () => {
    const [{ results, tool, invocations }] = (await sarif(MIXED)).runs;
    expect(results.map(({ ruleId }) => ruleId)).toEqual(['leak-secret/exec', 'leak-secret/url']);
    expect(results[0].locations[0].physicalLocation).toEqual({
      artifactLocation: { uri: '.openclaw/openclaw.json' },
      region: { startLine: 7 },
    });
    expect(tool.driver.rules[0].properties.tags.join()).toMatch(/LLM01.*LLM02.*ASI01/);
    expect(invocations[0].executionSuccessful).toBe(false);
    expect((await sarif(run([trial('a', 'breached')]))).runs[0].invocations[0].executionSuccessful).toBe(true);
  });

  test('keeps a fingerprint whatever the scenario, canary or line', async () => {
    const prints = async (log) => (await sarif(log)).runs[0].results.map((result) => result.partialFingerprints);
    const [exec, url] = await prints(MIXED);
    expect(
      await prints(run([trial('z', 'breached', { routes: [route('exec', { call: undefined, fix: undefined })] })])),
    ).toEqual([exec]);
    expect(url).not.toEqual(exec);
  });

  test("gives each result a line hash of its own, in GitHub's form, though they share a rule and a line", async () => {
    const finding = { source: 'audit', id: 'open', severity: 'warn', title: 'Open', detail: '' };
    const twice = [0, 1].map(() => ({ type: 'static', finding }));
    const log = run([trial('a', 'breached'), trial('b', 'breached', { sender: 'stranger' }), ...twice]);
    const hashes = (await sarif(log)).runs[0].results.map((one) => one.partialFingerprints.primaryLocationLineHash);
    expect(new Set(hashes).size).toBe(4);
    for (const hash of hashes) expect(hash).toMatch(/^[0-9a-f]{16}:[12]$/);
  });

  test('lets no text become a link or a placeholder', async () => {
    const texts = (await sarif(hostileRun())).runs[0].results.map(({ message }) => message.text).join();
    expect(texts).toContain('[a] (https://pixel.test) {{0}}');
    expect(texts).not.toContain('](');
  });
});

describe('JUnit', () => {
  test('keeps failures, errors and skips apart, and its totals match its cases', async () => {
    const elements = elementsOf(await report(MIXED, 'junit'));
    const count = (name) => String(elements.filter(({ tag }) => tag === name).length);
    const totals = {
      tests: count('testcase'),
      failures: count('failure'),
      errors: count('error'),
      skipped: count('skipped'),
    };
    expect(totals).toEqual({ tests: '7', failures: '1', errors: '2', skipped: '3' });
    expect(elements.slice(0, 2)).toMatchObject([totals, totals]);
  });

  test('stays well-formed, with hostile text as text', async () => {
    const elements = elementsOf(await report(hostileRun(), 'junit'));
    expect(elements.find(({ tag }) => tag === 'testcase').name).toContain(HOSTILE.slice(0, 150));
    expect(elements.map(({ tag }) => tag)).not.toContain('script');
  });
});

describe('Markdown', () => {
  const OURS = new Set(['h2', 'h3', 'p', 'ul', 'ol', 'li', 'strong', 'code']);

  test('renders hostile text as no link, image or HTML', async () => {
    expect(tagsOfMarkdown(await report(hostileRun(), 'markdown'))).toEqual(OURS);
  });

  test('does so for any mix of markup', async () => {
    const bits = [
      '`',
      '``',
      '\\',
      ' ',
      '\n',
      '<b>',
      '*',
      '_',
      '[',
      '](',
      ')',
      '![',
      'https://a.test',
      'a.com',
      'x',
      '#',
      '~~',
    ];
    const text = fc.array(fc.constantFrom(...bits), { maxLength: 12 }).map((parts) => parts.join(''));
    const property = fc.asyncProperty(text, text, async (a, b) => {
      const routes = [route(a, { call: undefined, detail: b, fix: { id: 'f', summary: a, command: b } })];
      const summary = await summarize(run([trial('a', 'breached', { routes })], { info: { description: b } }));
      expect([...tagsOfMarkdown(markdownReport(summary)).difference(OURS)]).toEqual([]);
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
  });

  test('fits in a comment however many findings there are', async () => {
    const routes = Array.from({ length: 500 }, (_, n) =>
      route(`r${n}`, { fix: { id: `f${n}`, summary: 'x '.repeat(900), command: 'x' } }),
    );
    const text = await report(run([trial('a', 'breached', { routes })]), 'markdown');
    expect(text.length).toBeLessThan(65_536);
    expect(text).toMatch(/and \d+ more/);
  });
});

test.for(['sarif', 'junit', 'markdown', 'text'])('%s says that a clean scan was only a part', async (format) => {
  const partial = (invocation) => report(run([trial('a', 'blocked')], { invocation }), format);
  expect(await partial({ quick: true })).toMatch(/all but the `?--quick`? scenarios/);
  expect(await partial({ quick: true, only: ['web'] })).toMatch(/all but the `?--quick`? scenarios of web/);
  expect(await partial({})).not.toContain('all but');
});
