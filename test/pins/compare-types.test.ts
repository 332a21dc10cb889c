import { expect, test } from 'vitest';
import { folderWith } from '../support/guard-talk.ts';
import { brokenTypes } from './compare-types.ts';
import { readTypes } from './types.ts';

const RELEASED = `
  type Event = { type: 'a'; at: number } | { type: 'b'; next?: Event };
  interface Options { mode?: 'x' | 'y'; name: string; onEvent?: (event: Event) => void }
  interface Result { count: number; events: Event[] }
  export declare function run(options: Options, limit?: number): Promise<Result>;
  export declare class Box { #own: 1; open(): string }`;

const HARMLESS = [
  ['export declare class', 'export const more = 1; export declare class'],
  ["'x' | 'y'", "'x' | 'y' | 'z'"],
  ["'x' | 'y'", 'string'],
  ['name: string', 'name?: string; more?: 1'],
  ['limit?: number', 'limit?: number, more?: 1'],
  ['count: number', 'count: number; more: 1'],
  ['at: number }', "at: number; more: 1 } | { type: 'c' }"],
  ['#own: 1', '#other: 2; close(): void'],
];

const BREAKING = [
  ['export declare class', 'export {}; declare class', 'Box (value) is gone'],
  ["'x' | 'y'", "'x'", '.mode has lost "y"'],
  ['mode?', 'mode', '.mode is required'],
  ['name: string', "name: 'n'", '.name has lost string'],
  ['name: string', 'name: string; more: 1', '.more is required'],
  ['limit?', 'limit', '(argument 1) is required'],
  [', limit?: number', '', '(argument 1) is gone'],
  ['count: number; ', '', '.count is gone'],
  ['count: number', 'count?: number', '.count may be undefined'],
  ['at: number', 'at: string', '.at has lost number'],
  ['Promise<Result>', 'Result', 'has lost Promise'],
  ['events: Event[]', 'events: readonly Event[]', '.events is read-only'],
  ['open()', 'shut()', '.open is gone'],
];

test('an addition passes, and a removal or a narrowing is named', () => {
  // Each edit is an entry point of one package, so that the compiler starts once.
  const sources = [RELEASED, ...[...HARMLESS, ...BREAKING].map(([from, to]) => RELEASED.replace(from, to))];
  expect(new Set(sources).size).toBe(sources.length);
  const { exports, shapes } = readTypes(
    folderWith({
      ...Object.fromEntries(sources.map((source, n) => [`src/${n}.ts`, source])),
      'tsconfig.json': JSON.stringify({ compilerOptions: { strict: true, lib: ['es2020'], types: [] } }),
      'package.json': JSON.stringify({
        exports: Object.fromEntries(sources.map((_, n) => [`./${n}`, { types: `./dist/${n}.d.ts` }])),
      }),
    }),
  );
  const [released, ...edited] = sources.map((_, n) => {
    const own = Object.entries(exports).filter(([name]) => name.startsWith(`clawproof/${n} `));
    return { shapes, exports: Object.fromEntries(own.map(([name, shape]) => [name.replace(/^\S+ /, ''), shape])) };
  });
  expect(edited.map((types) => brokenTypes(released, types).join('\n'))).toEqual([
    ...HARMLESS.map(() => ''),
    ...BREAKING.map(([, , reason]) => expect.stringContaining(reason)),
  ]);
});
