import { expect, test } from 'vitest';
import { z } from 'zod';
import { parseYaml } from './yaml-file.ts';

const schema = z.strictObject({ target: z.strictObject({ state: z.string() }) });

test.each([
  ['```yaml\ntarget:\n  state: a\n```\n', 'Line 1 is a Markdown fence. Remove it.'],
  ['target:\n  state:\u00a0a\n', 'Line 2 has a no-break space. Type a plain one.'],
  ['// Mine.\n{ "target": { "state": "a" } }', 'Line 1 starts with //. A comment starts with #.'],
  ['target: 1', undefined],
])('the refusal of %j names what pasting left in it', (text, hint) => {
  expect(() => parseYaml(text, 'a.yaml', schema)).toThrow(expect.objectContaining({ code: 'config', hint }));
});

test.each([
  ['target:\n  state: *-leak\n', /^a\.yaml:2:10: \*-leak .* needs quotes/],
  ['target: {}\n---\ntarget: {}\n', /^a\.yaml:2:1: a second document/],
])('%j is refused with its line, in plain words', (text, message) => {
  expect(() => parseYaml(text, 'a.yaml', schema)).toThrow(message);
});

test('a fence inside a text is no mistake', () => {
  expect(parseYaml('target:\n  state: |\n    ```\n', 'a.yaml', schema).target.state).toBe('```\n');
});
