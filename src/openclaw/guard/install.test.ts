import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { folderWith } from '../../../test/support/guard-talk.ts';
import { guardPaths } from '../../guard/session/storage.ts';
import { findState } from '../copy/state.ts';
import { readUserConfig } from '../copy/user-config.ts';
import { installGuard, uninstallGuard } from './install.ts';
import { guardStatus } from './status.ts';

const signal = new AbortController().signal;
const env = { EXTRA: '/srv/extra' };

/** The boot on a copy is the live test's. Here it is taken as given. */
function stateWith(config, files = {}) {
  const dir = folderWith({ 'openclaw.json': config, ...files });
  const user = () => readUserConfig(findState({ dir, env }), env);
  const prove = async () => [{ claim: 'It works', result: 'proved' }];
  return {
    dir,
    user,
    paths: guardPaths(dir),
    text: () => readFileSync(join(dir, 'openclaw.json'), 'utf8'),
    install: async (options) => installGuard({ user: await user(), env, signal, prove, ...options }),
    uninstall: async () => uninstallGuard({ user: await user(), env }),
    status: async () => guardStatus({ user: await user(), signal }),
  };
}

test.each([
  ['{\n  // mine\n  tools: { deny: ["exec"] }, // no shell\n}\n', {}, undefined],
  ['\ufeff{\r\n  "plugins": {\r\n    "allow": []\r\n  }\r\n}\r\n', {}, []],
  [
    '{\n  plugins: {\n    allow: ["a"], // keep\n    load: { paths: ["${EXTRA}"] },\n  },\n}\n',
    {},
    ['a', 'clawproof-guard'],
  ],
  ['{ plugins: { $include: "./plugins.json5" } }', { 'plugins.json5': '{ allow: ["a"] }' }, ['a', 'clawproof-guard']],
])('install can be repeated, and uninstall restores every byte of %j', async (config, files, allow) => {
  const state = stateWith(config, files);
  const { backup } = await state.install();
  expect(readFileSync(backup, 'utf8')).toBe(config);
  expect(statSync(backup).mode & 0o077).toBe(0);
  const { plugins } = (await state.user()).config;
  expect([plugins.allow, plugins.load.paths.at(-1)]).toEqual([allow, state.paths.plugin]);
  const once = state.text();
  expect(await state.install()).toMatchObject({ installed: true, backup: undefined });
  expect(state.text()).toBe(once);
  await state.uninstall();
  expect(state.text()).toBe(config);
  expect(existsSync(state.paths.root)).toBe(false);
  expect(await state.uninstall()).toBeUndefined();
});

test('the plugin loads from its own folder, and uninstall keeps an edited policy', async () => {
  const state = stateWith('{}', { 'mine.yaml': 'allow: { hosts: [docs.example] }' });
  await state.install({ policyFile: join(state.dir, 'mine.yaml') });
  const entry = join(state.paths.plugin, 'index.js');
  expect((await import(pathToFileURL(entry).href)).default.id).toBe('clawproof-guard');
  expect(readFileSync(entry, 'utf8')).toContain('docs.example');
  expect((await state.uninstall()).kept).toEqual([state.paths.policy]);
  expect(readdirSync(state.paths.root)).toEqual(['policy.yaml']);
});

test('nothing is written if the guard does not work on the copy', async () => {
  const state = stateWith('{}');
  expect(await state.install({ prove: async () => [{ claim: 'It works', result: 'unproved' }] })).toMatchObject({
    installed: false,
  });
  expect([state.text(), readdirSync(state.dir)]).toEqual(['{}', ['openclaw.json']]);
});

test('a failure half way is rolled back', async () => {
  const state = stateWith('{}');
  const prove = async () => {
    writeFileSync(join(state.dir, 'openclaw.json'), '{ /* edited */ }');
    return [{ claim: 'It works', result: 'proved' }];
  };
  await expect(state.install({ prove })).rejects.toThrow('changed in the meantime');
  expect([state.text(), readdirSync(state.dir)]).toEqual(['{ /* edited */ }', ['openclaw.json']]);
});

test.each(['{ plugins: { enabled: false } }', '{ plugins: { deny: ["clawproof-guard"] } }'])(
  '%s is not overruled',
  async (config) => {
    await expect(stateWith(config).install()).rejects.toMatchObject({ code: 'config' });
  },
);

test('status is not green without the guard, on another harness, or with a policy that has changed', async () => {
  const state = stateWith(
    '{ agents: { defaults: { model: "openai/m", models: { "openai/m": { agentRuntime: { id: "copilot" } } } } } }',
  );
  expect((await state.status()).absent).toContain('not installed');
  await state.install();
  writeFileSync(state.paths.policy, 'mode: monitor');
  expect((await state.status()).checks).toMatchObject([
    { result: 'unproved', detail: expect.stringContaining('has changed') },
    { result: 'unproved', detail: expect.stringContaining('copilot') },
  ]);
});
