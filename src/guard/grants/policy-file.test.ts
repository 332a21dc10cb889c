import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderWith } from '../../../test/support/guard-talk.ts';
import { Guard, loadPolicy } from '../index.ts';

const load = (text) => loadPolicy(join(folderWith({ 'p.yaml': text }), 'p.yaml'));

test.each([
  ['“!src/keys”', 'quotation marks'],
  ['‘!src/keys’', 'quotation marks'],
  ['„!src/keys“', 'quotation marks'],
  [`"'!src/keys'"`, 'quotation marks'],
  [String.raw`'!src\keys'`, 'write "!src/keys"'],
  [String.raw`'prompts\**'`, 'write "prompts/**"'],
  ['"! src/keys"', 'write "!src/keys"'],
  ['" !src/keys"', 'write "!src/keys"'],
  ['"!src/keys "', 'write "!src/keys"'],
  ['"!!src/keys"', 'write "!src/keys"'],
  ['"!\u00a0src/keys"', 'U+00A0'],
  ['"\u200b!src/keys"', 'U+200B'],
  ['！src/keys', 'look-alike'],
  ['"!"', 'has to be followed'],
  ['"!src//keys"', 'plain path'],
  ['"!src/a/../keys"', 'plain path'],
  ['"!$HOME/keys"', 'not expanded'],
  ['"src/**, !src/keys"', 'several paths'],
  ['"!src/{keys"', 'braces'],
  ['! src/keys', 'YAML tag'],
  ['!src/keys', 'YAML tag'],
])('the path %s is refused with its line, in each list of files', async (entry, advice) => {
  for (const head of ['allow:\n  writes:', 'allow:\n  publicFiles:', '\nsteering:']) {
    const error = await load(`${head}\n    - src/**\n    - ${entry}\n`).catch((error) => error);
    expect(error).toMatchObject({ code: 'config', message: expect.stringContaining(advice) });
    expect(error.message).toContain('p.yaml:4:');
  }
});

test('paths as they are really named load unchanged', async () => {
  const writes = [
    './a.md',
    '~/x/',
    '/srv/**',
    '!src/{a,b}/**',
    'My Notes/Ann’s list.md',
    'app/(shop)',
    'a/\\[id\\].ts',
  ];
  writes.push('routes/$id.tsx', '.', '..notes', '../shared/**', '笔记/**');
  expect((await load(JSON.stringify({ allow: { writes } }))).allow.writes).toEqual(writes);
});

test.each([
  ['tools:\n  “crm__*”: { effect: delete }', 'quotation marks'],
  ['allow: { tools: ["*", "!exec"] }', 'only a list of files'],
  ['allow: { hosts: ["*.a.example", "!x.a.example"] }', 'only a list of files'],
  ['version: "1"', 'the number 1, without quotes'],
])('%j is refused', async (text, advice) => {
  await expect(load(text)).rejects.toThrow(advice);
});

test('a policy in code is held to the same', () => {
  expect(() => new Guard({ policy: { steering: ['“prompts/**”'] } })).toThrow(/^.*steering: .*quotation marks/);
});
