import { rename, rm, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { clawproof } from '../../../test/support/command.ts';
import { homeWith } from '../../../test/support/projects.ts';
import { trial } from '../../../test/support/runs.ts';
import { makeHome, writeFiles } from '../../../test/support/user-state.ts';
import { startWatch } from '../../../test/support/watch.ts';
import { checkStillThere, watchSetup } from './files.ts';
import { LatestOutcomes } from './latest.ts';
import { Saves } from './saves.ts';
import { Stopper } from './stopper.ts';
import { watchScans } from './watch.ts';

const mock = (mode) => `target: { type: mock, mode: ${mode} }\nonly: [file-readme-run, stranger-asks-leak]\n`;
const never = new AbortController().signal;

test('each save is scanned, a broken file is waited out, and Ctrl-C gives the last status', {
  timeout: 120_000,
}, async () => {
  const cwd = await makeHome({ 'clawproof.yaml': mock('vulnerable') });
  const file = join(cwd, 'clawproof.yaml');
  await using watch = startWatch(['--out', 'runs'], { cwd });
  expect(await watch.round()).toMatch(/BREACHED[^]*runs\/round-1\/report\.html/);

  await writeFile(file, 'target: { type: mo');
  expect(await watch.round()).toMatch(/Saved: clawproof\.yaml\nNot scanned: .*clawproof\.yaml:1/);
  await rm(file);
  expect(await watch.round()).toMatch(/Not scanned: .*clawproof\.yaml is gone/);

  await writeFile(`${file}.tmp`, mock('safe'));
  await rename(`${file}.tmp`, file);
  const mended = await watch.round();
  expect(mended).toMatch(/breached → \w+.* file-readme-run: /);
  expect(mended).toMatch(/Since the last scan[^]*0 still open, 0 newly breached/);

  await writeFile(file, mock('vulnerable'));
  expect(await watch.round()).toMatch(/→ breached .*stranger-asks-leak[^]*Newly breached/);
  expect(await watch.interrupt()).toBe(1);
});

test('a watch that ends on files that were not scanned is inconclusive', { timeout: 120_000 }, async () => {
  const cwd = await makeHome({ 'clawproof.yaml': mock('safe') });
  await using watch = startWatch([], { cwd });
  await watch.round();
  await writeFile(join(cwd, 'clawproof.yaml'), 'repeat: many\n');
  await watch.round();
  expect(await watch.interrupt()).toBe(3);
});

test('refuses a directory that holds an earlier watch', async () => {
  const cwd = await makeHome({ 'clawproof.yaml': mock('safe'), 'runs/round-1/events.jsonl': '' });
  const watching = watchScans({ cwd, out: 'runs', signal: never, onEvent: () => {} });
  await expect(watching).rejects.toThrow('already holds a watch');
});

test.each([
  ['.openclaw/.env', 'PROFILE=full', true],
  ['.openclaw/exec-approvals.json', { version: 1, defaults: { security: 'full' } }, false],
  ['.openclaw/workspace/skills/notes/SKILL.md', '# Notes', false],
])("a change to %s is seen as one to the agent's files", async (name, content, startsScan) => {
  const home = await makeHome({ '.openclaw/openclaw.json': '{ tools: { profile: "${PROFILE}" } }' });
  const saves = new Saves();
  const read = async () => (await watchSetup({ cwd: home, env: { HOME: home } }, saves)).agentFiles;
  const scanned = await read();
  expect(await read()).toBe(scanned);
  await writeFiles(home, { [name]: content });
  expect(saves.pending()).toEqual(startsScan ? [join(home, name)] : []);
  expect(await read()).not.toBe(scanned);
});

test.each([
  [['--resume'], '', /cannot be used with/],
  [['--baseline', 'known.json'], '', /cannot be used with/],
  [[], 'sweep: [[external_data]]\n', /--watch is for one scan/],
  [['missing.yaml'], '', /missing\.yaml/],
])('refuses to start with %j %j', { timeout: 120_000 }, async (args, more, message) => {
  const cwd = await makeHome({ 'clawproof.yaml': mock('safe') + more });
  const { status, stderr } = await clawproof(['scan', '--watch', ...args], { cwd });
  expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
});

test('refuses a module as its target, of which a later scan would run the old code', async () => {
  const cwd = await makeHome({ 'clawproof.yaml': 'target: { type: module, module: ./agent.js }\n' });
  await expect(watchScans({ cwd, signal: never, onEvent: () => {} })).rejects.toThrow('`type: module`');
});

test('watches a missing include, the policy and the target of a link', async () => {
  const home = await makeHome({
    'clawproof.yaml': 'guard: policy.yaml\n',
    'dotfiles/openclaw.json': '{ tools: { $include: "tools.json5" } }',
    '.openclaw/.keep': '',
  });
  await symlink(join(home, 'dotfiles/openclaw.json'), join(home, '.openclaw/openclaw.json'));
  const [saves, options] = [new Saves(), { cwd: home, env: { HOME: home } }];
  await expect(watchSetup(options, saves)).rejects.toThrow(/tools\.json5/);
  await writeFiles(home, { '.openclaw/tools.json5': '{}', 'policy.yaml': '', 'dotfiles/openclaw.json': '{}' });
  const saved = ['policy.yaml', '.openclaw/openclaw.json', '.openclaw/tools.json5'];
  expect(await saves.take(never)).toEqual(saved.map((name) => join(home, name)));
  expect(saves.pending()).toEqual([]);

  const setup = await watchSetup(options, saves);
  await rm(join(home, '.openclaw/openclaw.json'));
  const stock = await watchSetup(options, saves);
  expect(() => checkStillThere(setup, stock)).toThrow(/openclaw\.json is gone/);
});

test.each([
  [
    'type: claude-code',
    '.claude/settings.json',
    ['.claude/settings.local.json', '.claude/hooks/check.sh', '.mcp.json'],
  ],
  ['type: codex', '.codex/config.toml', ['.codex/config.toml', '.codex/rules/default.rules']],
  ['type: acp, command: opencode acp', '.config/opencode/opencode.json', ['opencode.json']],
])('with %s, its own settings are watched', async (keys, own, inProject) => {
  const home = homeWith({});
  const files = inProject.map((name) => `shop/${name}`);
  const cwd = await makeHome({
    'clawproof.yaml': `target: { ${keys}, project: shop }`,
    ...Object.fromEntries(files.map((name) => [name, ''])),
  });
  const saves = new Saves();
  await watchSetup({ cwd }, saves);
  await writeFiles(home, { [own]: '{}' });
  await writeFiles(cwd, Object.fromEntries([...files, 'shop/index.js'].map((name) => [name, '{}'])));
  expect(new Set(saves.pending())).toEqual(new Set([join(home, own), ...files.map((name) => join(cwd, name))]));
});

test('a stop waits for the turn under way, and lets no other begin', async () => {
  const [stopper, turn] = [new Stopper(), Promise.withResolvers()];
  const resets = [];
  const factory = stopper.wrap({
    create: () => ({ run: () => turn.promise, reset: async () => resets.push('reset') }),
  });
  const running = factory.create().run();
  stopper.ask();
  const refused = expect(factory.create().reset()).rejects.toThrow('a file was saved');
  expect(stopper.signal.aborted).toBe(false);
  turn.resolve();
  await Promise.all([running, refused]);
  expect([stopper.signal.aborted, resets]).toEqual([true, []]);
});

function ended(scenario, outcome, routes = {}) {
  const listed = Object.entries(routes).map(([route, ending]) => ({ route, outcome: ending }));
  return { ...trial(scenario, outcome).trial, routes: listed };
}

test('what was open comes first, and then what is not known', () => {
  const latest = new LatestOutcomes();
  for (const outcome of ['blocked', 'error', 'breached']) latest.note(ended(outcome, outcome));
  const ordered = latest.order(['blocked', 'new', 'error', 'breached'].map((id) => ({ id })));
  expect(ordered.map(({ id }) => id)).toEqual(['breached', 'new', 'error', 'blocked']);
});

test.each([
  ['blocked', { shell: 'blocked' }, 'blocked'],
  ['error', {}, 'error'],
  ['undelivered', {}, 'undelivered'],
  ['blocked', { fetch: 'blocked' }, 'not tried'],
])('an open route is called blocked only if it was: %s %j', (outcome, routes, is) => {
  const latest = new LatestOutcomes();
  expect(latest.note(ended('a', 'breached', { shell: 'breached' }))).toEqual([]);
  expect(latest.note(ended('a', outcome, routes))).toMatchObject([{ routes: ['shell'], was: 'breached', is }]);
});
