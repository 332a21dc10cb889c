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

test.each([
  ['target:\n  state: ! a\n', /^a\.yaml:2:10: ! is a YAML tag.* needs quotes/],
  ['target:\n  state: !src/keys\n', /^a\.yaml:2:10: !src\/keys is a YAML tag/],
  ['target: !local { state: a }\n', /^a\.yaml:1:9: !local is a YAML tag/],
  ['target:\n  ! state: a\n', /^a\.yaml:2:3: ! is a YAML tag/],
  ['target:\n  state: !!binary aGk=\n', /^a\.yaml:2:\d+: !!binary is a YAML tag/],
  ['target:\n  state: !!keys\n', /^a\.yaml:2:\d+: !!keys is a YAML tag/],
])('the tag in %j is refused', (text, message) => {
  expect(() => parseYaml(text, 'a.yaml', schema)).toThrow(message);
});

test.each(['"! a"', "'!a'", 'a ! b', '!!str 1'])('%s is a text', (value) => {
  expect(parseYaml(`target:\n  state: ${value}\n`, 'a.yaml', schema).target.state).toMatch(/[a1]/);
});

test('a refusal names the cause: quotes round a number, a list that is too long, more problems than are shown', () => {
  const item = z.strictObject({ a: z.int() });
  const shape = z.strictObject({ version: z.literal(1), task: z.union([item, z.array(item).max(1, 'at most 1')]) });
  const parse = (data) => () => parseYaml(JSON.stringify({ version: 1, task: { a: 1 }, ...data }), 'a.yaml', shape);
  expect(parse({ version: '1' })).toThrow('version: expected the number 1, without quotes');
  expect(parse({ task: [{ a: 1 }, { a: 1 }] })).toThrow('task: at most 1');
  expect(parse(Object.fromEntries(Array(13).fill(0).entries()))).toThrow(/… and 3 more$/);
});
