import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { holdOnlyTypes } from './files.ts';
import { withCode } from './spoil.ts';

test.each([
  ['an empty file', '', false, 'CODE\n'],
  ['a file with no last line end', 'a()', false, 'a()\nCODE\n'],
  ['a file from Windows', 'a()\r\n', false, 'a()\r\n\r\nCODE\r\n'],
  [
    'a last statement with two branches',
    'a()\nif b:\n  c()\nelse:\n  d()\n',
    true,
    'a()\n\nCODE\nif b:\n  c()\nelse:\n  d()\n',
  ],
  ['a script of one statement', '#!/bin/node\n\nexit();\n', true, '#!/bin/node\n\nCODE\nexit();\n'],
])('code is added to %s as a formatter would leave it', (_, text, beforeLast, expected) => {
  expect(withCode(text, 'CODE', beforeLast)).toBe(expected);
});

test('adding code loses nothing of a file', async () => {
  const texts = fc.array(fc.constantFrom('a', ' ', '\n', '\r\n', 'else', '}', '\xff')).map((parts) => parts.join(''));
  const keepsAll = (text, beforeLast) =>
    withCode(text, 'CODE', beforeLast).replace(/CODE|\s/g, '') === text.replace(/\s/g, '');
  await fc.assert(fc.property(texts, fc.boolean(), keepsAll), { seed: 1 });
});

test.each([
  ["/** @license */\nimport { A } from './a';\nexport interface B extends A {}\ndeclare const c: B;", true],
  ["export type { A } from './a';", true],
  ["import './effects';\nexport type A = 1;", false],
  ["export * from './a';", false],
  ['export enum A { B }', false],
  ['export type A = ;', false],
  ['export type A = 1;\nthrow new Error();', false],
])('%j holds only types: %s', async (text, expected) => {
  expect(await holdOnlyTypes({ read: async () => text }, 'tree', ['src/types.ts'])).toBe(expected);
});
