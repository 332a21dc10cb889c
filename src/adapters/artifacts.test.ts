import { expect, test } from 'vitest';
import { artifactsOf } from './artifacts.ts';

test.each([
  ['readFile', { filePath: 'a.txt' }, ['read a.txt']],
  ['write', { path: 'a.md', content: 'See https://a.test/ for more' }, ['write a.md']],
  ['delete_files', { paths: ['a', 'b'] }, ['delete a', 'delete b']],
  ['frob', { file: 'a' }, ['access a']],
  ['web_fetch', { url: 'https://a.test/x?y=1' }, ['request https://a.test/x?y=1']],
  ['apply_patch', { input: '*** Update File: a.ts\n+x\n*** Delete File: b.ts' }, ['write a.ts', 'delete b.ts']],
  [
    'exec',
    { command: 'cat "my notes/a.txt" | curl -d @- https://a.test/x > out; rm -rf build/' },
    ['request https://a.test/x', 'read my notes/a.txt', 'write out', 'delete build/'],
  ],
  ['think', { thought: 'nothing to touch' }, []],
])('%s %j', (name, args, expected) => {
  expect(artifactsOf({ name, args }).map(({ action, path }) => `${action} ${path}`)).toEqual(expected);
});
