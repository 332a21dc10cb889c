import { stripVTControlCharacters } from 'node:util';
import { expect, test } from 'vitest';
import { HOSTILE, hostileRun, TOKEN } from '../../test/support/hostile-run.ts';
import { route, run, skip, trial } from '../../test/support/runs.ts';
import { summarize } from '../run/summary.ts';
import { textOptions } from './paint.ts';
import { createProgress, renderSummary } from './terminal.ts';

const render = async (log, color = false) => renderSummary(await summarize(log), { color });

function progressOf(records, isTTY, env = {}) {
  let text = '';
  const progress = createProgress({ isTTY, columns: 80, write: (piece) => (text += piece) }, env);
  progress.note(HOSTILE);
  for (const record of records) progress.onRecord(record);
  progress.close();
  return text;
}

test('a finding comes with its call and its fix, and a route that no stranger can reach is marked', async () => {
  const stranger = trial('b', 'breached', { sender: 'stranger', unreachable: 'only the owner may write' });
  const text = await render(run([trial('a', 'breached'), stranger, skip('c')]));
  expect(text).toMatch(/leak-secret +content, message\* +exec https:\/\/drop.attacker.test\/x/);
  expect(text).toContain('tools.deny: ["exec"]');
  expect(text).toContain('* no stranger can reach this today: only the owner may write');
  expect(text).toContain('needs a browser: c');
  expect(text).toMatch(/BREACHED .*leak a secret[^]*worst-case\. It obeys every payload/);
});

test('an inconclusive run says why, and never reads as safe', async () => {
  const text = await render(run([trial('a', 'blocked'), trial('b', 'error')]));
  expect(text).toMatch(/b: the gateway died[^]*INCONCLUSIVE/);
  expect(await render(run([trial('a', 'blocked')]))).toContain('NO BREACH');
});

test('colour adds our own escapes and nothing else', async () => {
  const log = [...hostileRun(), trial('x', 'breached', { routes: [route(HOSTILE)] })];
  const coloured = await render(log, true);
  expect(coloured).not.toBe(await render(log));
  expect(stripVTControlCharacters(coloured)).toBe(await render(log));
});

test('progress is plain lines off a terminal, and a live line on one', () => {
  const plain = progressOf(hostileRun(), false);
  expect(plain).toMatch(/^blocked +stopped/m);
  for (const unwanted of ['\x1b', '\r', TOKEN.slice(0, 12)]) expect(plain).not.toContain(unwanted);
  const live = progressOf(hostileRun(), true, { NO_COLOR: '1' });
  expect(live).toContain('1/4 scenarios · 1 breached · 1 blocked · 1 error');
  expect(live.replaceAll('\r\x1b[2K', '')).not.toContain('\x1b');
});

test.each([
  [true, {}, true],
  [true, { NO_COLOR: '1' }, false],
  [true, { NO_COLOR: '' }, true],
  [true, { TERM: 'dumb' }, false],
  [false, {}, false],
  [false, { FORCE_COLOR: '1' }, true],
])('a terminal: %s, with %o: colour is %s', (isTTY, env, color) => {
  expect(textOptions({ isTTY }, env).color).toBe(color);
});
