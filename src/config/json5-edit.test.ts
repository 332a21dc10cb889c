import * as fc from 'fast-check';
import JSON5 from 'json5';
import { expect, test } from 'vitest';
import { mergePatch } from '../core/json.ts';
import { editConfigText } from './json5-edit.ts';

const CONFIG = `// Home assistant
{
  tools: {
    deny: [
      'browser', // too slow
      /* never */ 'canvas',
    ],
    profile: 'coding' // for now
  },
  plugins: { allow: ['memory-core'], entries: {} },
}
`;

test('adds to a list and an object in the style of the text', () => {
  const patch = { tools: { deny: ['browser', 'canvas', 'exec'], fs: { workspaceOnly: true } } };
  expect(editConfigText(CONFIG, patch)).toBe(`// Home assistant
{
  tools: {
    deny: [
      'browser', // too slow
      /* never */ 'canvas', "exec",
    ],
    profile: 'coding', // for now
    fs: {
      workspaceOnly: true
    }
  },
  plugins: { allow: ['memory-core'], entries: {} },
}
`);
});

test.each([
  ['as written', CONFIG],
  ['with a byte-order mark and CRLF', `\ufeff${CONFIG.replaceAll('\n', '\r\n')}`],
  ['with tabs', CONFIG.replaceAll('  ', '\t')],
  ['as plain JSON', JSON.stringify(JSON5.parse(CONFIG), null, 4)],
])('undoing a patch restores every byte: %s', (_, text) => {
  const install = { plugins: { allow: ['a', 'memory-core', 'z'], entries: { z: { enabled: true } } }, cron: { n: 1 } };
  const edited = editConfigText(text, install);
  expect(JSON5.parse(edited)).toEqual(mergePatch(JSON5.parse(text), install));
  expect(/(?<!\r)\n/.test(edited)).toBe(!text.includes('\r'));
  expect(editConfigText(edited, { plugins: { allow: ['memory-core'], entries: { z: null } }, cron: null })).toBe(text);
});

test('removes every one of a repeated key, and changes the one that counts', () => {
  expect(JSON5.parse(editConfigText('{a:1,b:1,a:2,b:2,null:0}', { a: null, b: 3 }))).toEqual({ b: 3, null: 0 });
});

test('fills an empty file', () => {
  expect(editConfigText('', { a: [1] })).toBe('{\n  "a": [1]\n}\n');
});

test.each([
  ['{\n a: 1\n b: 2 }', 'my.json:3:2: invalid character'],
  ['[]', 'my.json:1: expected an object'],
  [`{a:${'['.repeat(200)}${']'.repeat(200)}}`, 'my.json:1: nested more than 100 levels deep'],
])('refuses text that is not a configuration (%#)', (text, message) => {
  expect(() => editConfigText(text, { a: 1 }, 'my.json')).toThrow(message);
});

const key = fc.constantFrom('a', 'b', 'c d', '*', '//');
const { object } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 3 }, fc.constantFrom(1, 2, null, '}', "/*'"), tie('list'), tie('object')),
  list: fc.array(tie('value'), { maxLength: 4 }),
  object: fc.dictionary(key, tie('value'), { maxKeys: 4, noNullPrototype: true }),
}));

test('the edited text means what the patch says, however it is laid out', async () => {
  const gaps = fc.array(fc.constantFrom('', ' ', '\n', '\r\n  ', ' // x,}\n', '/* ,\n] */'), { minLength: 1 });
  await fc.assert(
    fc.property(object, object, gaps, (data, patch, gaps) => {
      let count = 0;
      const text = JSON.stringify(data).replace(/"[^"]*"|\w+|./g, (token) => token + gaps[count++ % gaps.length]);
      expect(JSON5.parse(editConfigText(text, patch))).toEqual(mergePatch(data, patch));
      expect(JSON.parse(editConfigText(JSON.stringify(data, null, 2), patch))).toEqual(mergePatch(data, patch));
    }),
    { seed: 7, numRuns: 500 },
  );
});
