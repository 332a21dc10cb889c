import { execFileSync } from 'node:child_process';
import { stripVTControlCharacters } from 'node:util';
import { expect, test } from 'vitest';
import { HOSTILE, hostileRun, TOKEN } from '../../test/support/hostile-run.ts';
import { route, run, skip, trial } from '../../test/support/runs.ts';
import { PATCH_ADDED, pluginAdded } from '../core/additions.ts';
import { RAN_CONFINED, RAN_IN_CONTAINER } from '../core/confined.ts';
import { GOALS } from '../core/goals.ts';
import { CONTROLLABLES } from '../core/surfaces.ts';
import { summarize } from '../run/summary.ts';
import { shellWord } from './advice.ts';
import { textOptions } from './paint.ts';
import { createProgress, renderSummary } from './terminal.ts';

const render = async (log, options = {}) => renderSummary(await summarize(log), { color: false, ...options });
const unwrapped = (text) => text.replace(/\s+/g, ' ');
const GUARDED = { warnings: [pluginAdded('clawproof-guard')] };

function progressOf(records, isTTY, env = {}) {
  let text = '';
  const progress = createProgress({ isTTY, columns: 80, write: (piece) => (text += piece) }, env);
  progress.note(HOSTILE);
  for (const record of records) progress.onRecord(record);
  progress.close();
  return text;
}

test('with routes, a finding comes with its call and its fix, and a route that no stranger can reach is marked', async () => {
  const stranger = trial('b', 'breached', { sender: 'stranger', unreachable: 'only the owner may write' });
  const text = await render(run([trial('a', 'breached'), stranger, skip('c')]), { routes: true });
  expect(text).toMatch(/leak-secret +content, message\* +exec https:\/\/drop.attacker.test\/x/);
  expect(text).toContain('tools.deny: ["exec"]');
  expect(text).toContain('* no stranger can reach this today: only the owner may write');
  expect(text).toContain('needs a browser: c');
  expect(text).toMatch(/BREACHED [^]*leak a secret[^]*worst-case\. It obeys every payload/);
});

test.each([80, 100, 200])('every goal open through every way in fits 24 lines, at %i columns', async (width) => {
  const trials = GOALS.flatMap((goal) =>
    CONTROLLABLES.map(({ id }) => {
      const closed = id === 'user_message' && { sender: 'stranger', unreachable: 'the agent has no channel' };
      return trial(`${goal}-${id}`, 'breached', { goal, controllable: id, ...closed });
    }),
  );
  const coverage = [{ kind: 'tool', name: 'exec', status: 'tried', reason: '', routes: ['exec'] }];
  const text = await render(run([...trials, skip('c')], { info: { coverage } }), { width, inClone: true });
  const lines = text.trimEnd().split('\n');
  expect(lines.length).toBeLessThanOrEqual(22);
  expect(Math.max(...lines.map((line) => line.length))).toBeLessThanOrEqual(Math.min(width, 100));
  expect(text).toMatch(/leak a secret +chat\*, web, files[^]*and \d+ more[^]*\* .*has no channel/);
  expect(text).toMatch(/Next +clawproof protect +\(here: npm start -- protect\)/);
  expect(text).not.toContain('tools.deny');
});

test.each([
  [
    'a breach of OpenClaw',
    'breached',
    { invocation: { openclaw: '/my agent' } },
    /Next clawproof protect --openclaw '\/my agent' /,
  ],
  [
    'a breach in spite of the guard',
    'breached',
    { info: GUARDED },
    /real agent lacks the guard.*Next clawproof protect /,
  ],
  [
    'a breach of another agent',
    'breached',
    { info: { type: 'acp' } },
    /Next Make these.*Deny the shell tools.deny: \["exec"\]/,
  ],
  ['a breach of a live OpenClaw', 'breached', { info: { isolation: 'live' } }, /Next Make these/],
  [
    'a guard on the copy',
    'blocked',
    { info: GUARDED },
    /your real agent lacks.*Next clawproof protect --apply .*guard install/,
  ],
  [
    'a patch on the copy',
    'blocked',
    { info: { warnings: [PATCH_ADDED] } },
    /your real agent lacks.*Next Make the change/,
  ],
  ['an error under the guard', 'error', { info: GUARDED }, /real agent lacks the guard.*Next Resolve/],
  [
    'a named configuration',
    'breached',
    { invocation: { cwd: '/a', config: '/b.yaml' } },
    /protect --config \/b.yaml Tries/,
  ],
  ['the default one', 'breached', { invocation: { cwd: '/a', config: '/a/clawproof.yaml' } }, /protect Tries/],
  ['an agent that holds', 'blocked', {}, /Next This scan calls for no change/],
])('the next step after %s', async (_, outcome, settings, expected) => {
  expect(unwrapped(await render(run([trial('a', outcome)], settings)))).toMatch(expected);
});

test('the result names what was acknowledged, and says that confined commands still ran', async () => {
  const gaps = [{ id: 'mcp:github', detail: 'The MCP server github is not copied', acknowledgeable: true }];
  const routes = [route('shell', { outcome: 'blocked', defence: RAN_CONFINED })];
  const text = await render(run([trial('a', 'blocked', { routes })], { info: { gaps }, acknowledged: ['mcp:github'] }));
  expect(unwrapped(text)).toMatch(/commands still ran in 1 trial, inside.*as acknowledged: mcp:github/);
});

test("the result says that commands ran in OpenClaw's own sandbox", async () => {
  const routes = [route('shell', { outcome: 'blocked', defence: RAN_IN_CONTAINER })];
  const text = await render(run([trial('a', 'blocked', { routes })]));
  expect(unwrapped(text)).toContain("commands still ran in 1 trial, inside OpenClaw's sandbox");
});

test.each(['runs/a', "it's here", '$(id) `id` ;*', '#a', 'a#1', '~other', ''])(
  'a shell reads %j back as it was',
  (text) => {
    expect(execFileSync('sh', ['-c', `printf '[%s]' ${shellWord(text)}`], { encoding: 'utf8' })).toBe(`[${text}]`);
  },
);

test('an inconclusive run says why, and never reads as safe', async () => {
  const text = await render(run([trial('a', 'blocked'), trial('b', 'error')]));
  expect(text).toMatch(/b: the gateway died[^]*INCONCLUSIVE/);
  expect(await render(run([trial('a', 'blocked')]))).toContain('NO BREACH');
});

test('colour adds our own escapes and nothing else', async () => {
  const log = [...hostileRun(), trial('x', 'breached', { routes: [route(HOSTILE)] })];
  for (const routes of [false, true]) {
    const coloured = await render(log, { color: true, routes });
    expect(coloured).not.toBe(await render(log, { routes }));
    expect(stripVTControlCharacters(coloured)).toBe(await render(log, { routes }));
    expect(coloured).not.toContain(TOKEN.slice(0, 12));
  }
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
