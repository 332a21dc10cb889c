import {
  appendFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tempDir } from '../../test/support/runs.ts';
import { readUserConfig } from '../openclaw/copy/user-config.ts';
import { applyPatch } from './fix-apply.ts';

const PATCH = { tools: { deny: ['browser', 'exec'] } };
const TEXT =
  "\ufeff{\r\n  // mine\r\n  gateway: { auth: { token: '${TOKEN}' } },\r\n  tools: { deny: ['browser'] },\r\n}\r\n";
const env = { TOKEN: 'abc' };

async function stateWith(files) {
  const dir = tempDir();
  for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text, { mode: 0o640 });
  const configFile = join(dir, 'openclaw.json');
  return { dir, configFile, read: () => readUserConfig({ dir, configFile }, env) };
}

test('changes only the patched setting, keeps the mode, and leaves a backup', async () => {
  const { dir, configFile, read } = await stateWith({ 'openclaw.json': TEXT });
  const backup = await applyPatch(await read(), PATCH, env);
  expect(readFileSync(configFile, 'utf8').replace(/, ?["']exec["']/, '')).toBe(TEXT);
  expect((await read()).config.tools).toEqual(PATCH.tools);
  expect(readFileSync(backup, 'utf8')).toBe(TEXT);
  expect([configFile, backup].map((file) => statSync(file).mode & 0o777)).toEqual([0o640, 0o640]);
  expect(readdirSync(dir)).toHaveLength(2);
});

test('writes through a link, as dotfile managers make them', async () => {
  const { dir, configFile, read } = await stateWith({});
  mkdirSync(join(dir, 'dotfiles'));
  writeFileSync(join(dir, 'dotfiles/real.json'), TEXT);
  symlinkSync('dotfiles/real.json', configFile);
  await applyPatch(await read(), PATCH, env);
  expect(lstatSync(configFile).isSymbolicLink()).toBe(true);
  expect(readFileSync(join(dir, 'dotfiles/real.json'), 'utf8')).toContain('exec');
});

test('patches beside an $include', async () => {
  const { read } = await stateWith({
    'openclaw.json': "{ tools: { $include: './tools.json' } }",
    'tools.json': "{ deny: ['browser'] }",
  });
  await applyPatch(await read(), PATCH, env);
  expect(new Set((await read()).config.tools.deny)).toEqual(new Set(PATCH.tools.deny));
});

test.each([
  ['was edited since the proof', (file) => writeFileSync(file, TEXT.replace('tools:', 'cron: {}, tools:'))],
  ['no longer parses', (file) => appendFileSync(file, '}')],
])('leaves alone a file that %s', async (_name, edit) => {
  const { dir, configFile, read } = await stateWith({ 'openclaw.json': TEXT });
  const user = await read();
  edit(configFile);
  const before = readFileSync(configFile);
  await expect(applyPatch(user, PATCH, env)).rejects.toThrow('cannot patch');
  expect([readFileSync(configFile), readdirSync(dir)]).toEqual([before, ['openclaw.json']]);
});
