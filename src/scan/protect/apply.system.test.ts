import { spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, lstatSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { clawproof } from '../../../test/support/command.ts';
import { makeHome } from '../../../test/support/user-state.ts';
import { PACKAGE_ROOT } from '../../core/package.ts';
import { DEFAULT_POLICY } from '../../guard/grants/policy.ts';
import { loadPolicy } from '../../guard/grants/policy-file.ts';
import { guardPaths } from '../../guard/session/storage.ts';
import { readUserConfig } from '../../openclaw/copy/user-config.ts';
import { readInstalled, whyNotEnabled } from '../../openclaw/guard/install.ts';
import { applyProtection, clearUnfinished, undoProtection } from './apply.ts';

const TEXT =
  "\ufeff{\r\n  // mine\r\n  gateway: { auth: { token: '${TOKEN}' } },\r\n  plugins: { allow: ['telegram'] },\r\n}\r\n";
const PROTECTION = {
  patch: { session: { dmScope: 'per-channel-peer' } },
  guard: { skills: [], policy: DEFAULT_POLICY },
};

async function stateWith(files = {}) {
  const dir = await makeHome({ 'openclaw.json': TEXT, ...files });
  const state = { dir, configFile: join(dir, 'openclaw.json') };
  const read = () => readUserConfig(state, {});
  const apply = async (protection = PROTECTION) => applyProtection(await read(), protection, {});
  return { ...state, state, read, apply, paths: guardPaths(dir) };
}

/** The mode and bytes of everything under a directory. */
function contentOf(dir) {
  return Object.fromEntries(
    readdirSync(dir, { recursive: true, withFileTypes: true }).map((entry) => {
      const path = join(entry.parentPath, entry.name);
      return [relative(dir, path), [lstatSync(path).mode, entry.isFile() && readFileSync(path, 'base64')]];
    }),
  );
}

async function expectProtected({ read, paths }) {
  const user = await read();
  expect([whyNotEnabled(user), user.config.session]).toEqual([undefined, PROTECTION.patch.session]);
  expect(readInstalled(user).policy.mode).toBe('enforce');
  expect(readdirSync(paths.plugin)).toEqual(
    expect.arrayContaining(['index.js', 'openclaw.plugin.json', 'package.json']),
  );
}

test.each([
  ['a file with a BOM, CRLF and comments', {}],
  [
    'an included list of plugins',
    { 'openclaw.json': "{ plugins: { $include: './p.json' } }", 'p.json': { allow: ['a'], load: { paths: ['/x'] } } },
  ],
  [
    "an earlier guard's policy and log",
    { 'clawproof-guard/policy.yaml': 'allow: { hosts: [a.example] }', 'clawproof-guard/audit.jsonl': '{}\n' },
  ],
])('applies to %s, and undoing restores every byte', async (_, files) => {
  const agent = await stateWith(files);
  const [before, original] = [contentOf(agent.dir), readFileSync(agent.configFile)];
  const policyFile = [agent.paths.policy].find(existsSync);
  const policy = policyFile ? await loadPolicy(policyFile) : DEFAULT_POLICY;
  expect(readFileSync(await agent.apply({ ...PROTECTION, guard: { skills: [], policy, policyFile } }))).toEqual(
    original,
  );
  await expectProtected(agent);
  expect(await undoProtection(agent.state)).toEqual([]);
  expect(contentOf(agent.dir)).toEqual(before);
  expect(await undoProtection(agent.state)).toBeUndefined();
});

test('two changes are undone one after the other, through a link', async () => {
  const dir = await makeHome({ 'dotfiles/real.json': TEXT, 'openclaw.json': { linkTo: 'dotfiles/real.json' } });
  const state = { dir, configFile: join(dir, 'openclaw.json') };
  const stages = [];
  for (const protection of [PROTECTION, { patch: { tools: { deny: ['browser'] } } }]) {
    stages.push(contentOf(dir));
    await applyProtection(await readUserConfig(state, {}), protection, {});
  }
  for (const stage of stages.reverse()) {
    await undoProtection(state);
    expect(contentOf(dir)).toEqual(stage);
  }
});

test('undoing keeps the log and an edited policy', async () => {
  const { apply, state, paths } = await stateWith();
  await apply();
  for (const file of [paths.audit, paths.policy, paths.marked]) appendFileSync(file, '\n');
  expect(await undoProtection(state)).toEqual([paths.audit, paths.policy]);
  expect(readdirSync(paths.root).sort()).toEqual(['audit.jsonl', 'policy.yaml']);
});

test('after an edit --undo refuses and loses nothing, until the owner puts the backup back', async () => {
  const { apply, dir, configFile } = await stateWith();
  const original = contentOf(dir);
  const backup = await apply();
  appendFileSync(configFile, '// later\n');
  const edited = contentOf(dir);
  const undo = () => clawproof(['protect', '--undo', '--openclaw', dir], { cwd: dir });
  expect(await undo()).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/has been edited[^]*guard uninstall/),
  });
  expect(contentOf(dir)).toEqual(edited);
  writeFileSync(configFile, readFileSync(backup));
  expect(await undo()).toMatchObject({ status: 0, stdout: expect.stringContaining('Undone') });
  expect(contentOf(dir)).toEqual(original);
});

test('undoing refuses without the backup', async () => {
  const agent = await stateWith();
  rmSync(await agent.apply());
  await expect(undoProtection(agent.state)).rejects.toThrow(/backup .* is missing/);
  await expectProtected(agent);
});

test.each([
  ['the file was edited during the proof', "{ tools: { deny: ['tts'] } }", PROTECTION],
  ['the guard cannot be built', TEXT, { ...PROTECTION, guard: { skills: [], policyFile: 'absent.yaml' } }],
])('nothing changes if %s', async (_, text, protection) => {
  const { read, dir, configFile } = await stateWith();
  const user = await read();
  writeFileSync(configFile, text);
  const before = contentOf(dir);
  await expect(applyProtection(user, protection, {})).rejects.toThrow('cannot change');
  expect(contentOf(dir)).toEqual(before);
});

test('a policy that was edited during the proof is not installed', async () => {
  const { apply, dir, paths } = await stateWith({ 'clawproof-guard/policy.yaml': 'allow: { tools: [message] }' });
  const before = contentOf(dir);
  const guard = { ...PROTECTION.guard, policyFile: paths.policy };
  await expect(apply({ ...PROTECTION, guard })).rejects.toThrow('has changed since it was proved');
  expect(contentOf(dir)).toEqual(before);
});

test.each(['apply', 'undo'])(
  'a kill at any step of %s leaves the old set-up or the new one',
  { timeout: 600_000 },
  async (action) => {
    const agent = await stateWith();
    const before = contentOf(agent.dir);
    const seen = new Set();
    for (let step = 1, ended = false; !ended; step++) {
      if (action === 'undo') await agent.apply();
      const program = join(PACKAGE_ROOT, 'test/support/kill-at-step.js');
      const child = spawnSync(process.execPath, [program, action, agent.dir, step, JSON.stringify(PROTECTION)]);
      ended = child.status === 0;
      expect(child.signal, String(child.stderr)).toBe(ended ? null : 'SIGKILL');
      const isOld = readFileSync(agent.configFile, 'utf8') === TEXT;
      if (!ended) seen.add(isOld);
      if (!isOld) await expectProtected(agent);
      await (isOld ? clearUnfinished : undoProtection)(agent.state);
      expect(contentOf(agent.dir), `step ${step}`).toEqual(before);
    }
    expect(seen).toEqual(new Set([true, false]));
  },
);
