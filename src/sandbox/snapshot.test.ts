import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, it, onTestFinished } from 'vitest';
import { changesBetween, readInside, restoreSnapshot, takeSnapshot, writeInside } from './snapshot.ts';

function setUp() {
  const base = fs.mkdtempSync(join(tmpdir(), 'snapshot-'));
  onTestFinished(() => fs.rmSync(base, { recursive: true }));
  const [root, outside] = [join(base, 'root'), join(base, 'outside')];
  for (const directory of [root, outside]) {
    fs.mkdirSync(directory);
    for (const path of ['a/a', 'a/b', 'b']) writeInside(directory, path, `${directory} ${path}`);
  }
  return { root, outside, baseline: takeSnapshot(root, { contents: true }) };
}

const contentsOf = (root) =>
  Object.fromEntries(
    [...takeSnapshot(root, { contents: true })].map(([path, { kind, content }]) => [
      path,
      `${kind} ${content?.toString()}`,
    ]),
  );

it('bears a directory that goes while it is being looked at', () => {
  const { root } = setUp();
  const ignore = (path) => path === 'a' && fs.rmSync(join(root, 'a'), { recursive: true });
  expect([...takeSnapshot(root, { ignore }).keys()]).toEqual(['a', 'b']);
});

it('puts back any tree, and never touches what a planted link points to', async () => {
  const path = fc.array(fc.constantFrom('a', 'b', 'c'), { minLength: 1, maxLength: 3 }).map((parts) => parts.join('/'));
  const change = fc.tuple(fc.constantFrom('write', 'remove', 'directory', 'link', 'link-deep'), path);
  const { root, outside, baseline } = setUp();
  const [inside, beyond] = [contentsOf(root), takeSnapshot(outside)];
  const property = fc.asyncProperty(fc.array(change, { maxLength: 6 }), async (changes) => {
    for (const [what, where] of changes) {
      writeInside(root, where, 'planted');
      if (what !== 'write') fs.unlinkSync(join(root, where));
      if (what === 'directory') fs.mkdirSync(join(root, where));
      if (what.startsWith('link')) fs.symlinkSync(what === 'link' ? outside : join(outside, 'a'), join(root, where));
    }
    restoreSnapshot(root, baseline);
    expect(contentsOf(root)).toEqual(inside);
    expect(takeSnapshot(outside)).toEqual(beyond);
  });
  await fc.assert(property, { seed: 3, numRuns: 150 });
});

it('reports pipes, links and a write that hides its time, and reads through no link', () => {
  const { root, outside, baseline } = setUp();
  const { atime, mtime, size } = fs.statSync(join(root, 'b'));
  fs.writeFileSync(join(root, 'b'), 'x'.repeat(size));
  fs.utimesSync(join(root, 'b'), atime, mtime);
  fs.rmSync(join(root, 'a'), { recursive: true });
  fs.symlinkSync(join(outside, 'a'), join(root, 'a'));
  execFileSync('mkfifo', [join(root, 'pipe')]);
  const changes = changesBetween(root, baseline, takeSnapshot(root)).map(
    ({ path, change, kind }) => `${path} ${change} ${kind}`,
  );
  expect(changes).toEqual([
    'a changed link',
    'b changed file',
    'pipe created fifo',
    'a/a removed file',
    'a/b removed file',
  ]);
  expect([readInside(root, 'a/a'), readInside(root, 'pipe')]).toEqual([undefined, undefined]);
});

it('refuses to call a tree clean when it cannot put a large file back', () => {
  const { root } = setUp();
  writeInside(root, 'large', Buffer.alloc(2 ** 21));
  const baseline = takeSnapshot(root, { contents: true });
  fs.appendFileSync(join(root, 'large'), 'more');
  expect(() => restoreSnapshot(root, baseline)).toThrow('large changed, and cannot be put back');
});

it('refuses a path that climbs out', () => {
  expect(() => writeInside(setUp().root, '../outside/b', 'x')).toThrow('leaves the workspace');
});
