import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { PACKAGE_ROOT } from '../core/package.ts';
import { parseYaml } from '../config/yaml-file.ts';
import { loadOptimizer, optimizerSchema } from './load.ts';

const load = async (yaml, directory = PACKAGE_ROOT) =>
  loadOptimizer(parseYaml(yaml, 'clawproof.yaml', optimizerSchema), directory);

function folderWith(source) {
  const directory = mkdtempSync(join(tmpdir(), 'mes café '));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  writeFileSync(join(directory, 'mine.mjs'), source);
  return directory;
}

test('a built-in optimizer is named alone or with options, which change its fingerprint', async () => {
  const [plain, listed] = [await load('prompts'), await load('{ id: prompts, prompts: [Hello] }')];
  expect([plain.id, listed.id]).toEqual(['prompts', 'prompts']);
  expect(plain.fingerprint).not.toBe(listed.fingerprint);
  expect((await loadOptimizer(undefined, '.')).id).toBe('scenario');
});

test('a module exports an optimizer, or a function of its options', async () => {
  expect((await load('examples/optimizer.ts')).id).toBe('insist');
  const directory = folderWith(
    '\ufeffexport default ({ id }) =>\r\n({ id, needsModel: true, run() { return this.id; } });',
  );
  const optimizer = await load('{ module: mine.mjs, options: { id: named } }', directory);
  expect([optimizer.needsModel, await optimizer.run(undefined)]).toEqual([true, 'named']);
});

test.each([
  ['tempaltes', /clawproof.yaml:1:1: did you mean "templates"/],
  ['id: tre', /clawproof.yaml:1:5: id: .*tree/],
  ['id: prompts\npromts: [a]', /clawproof.yaml:2:1: promts: unknown key; did you mean "prompts"/],
  ['id: templates\nonly: [dril]', /clawproof.yaml:2:8: only.0: did you mean "drill"/],
  ['./absent.ts', /absent.ts: there is no such file/],
])('%j is a mistake in the configuration', async (yaml, message) => {
  await expect(load(yaml)).rejects.toMatchObject({ code: 'config', message: expect.stringMatching(message) });
});

test.each([
  ['export const id = 1;', /does not export an optimizer/],
  ['throw new Error("unfinished");', /cannot load the optimizer .*unfinished/],
])('a module that says %j is refused', async (source, message) => {
  await expect(load('mine.mjs', folderWith(source))).rejects.toThrow(message);
});
