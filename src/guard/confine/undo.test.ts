import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { tempDir } from '../../../test/support/runs.ts';
import { undo } from '../../cli/guard-undo.ts';
import { guardPaths } from '../session/storage.ts';
import { Journal, UNDO_LIMITS, undoableTurns, undoTurn } from './undo.ts';

function setUp(files) {
  const [folder, stateDir] = [fs.realpathSync(tempDir()), tempDir()];
  const store = guardPaths(stateDir).undo;
  const at = (name) => join(folder, name);
  /** A text is a file, `{}` a folder and `null` nothing. */
  const put = (name, content) => {
    if (content === null) fs.rmSync(at(name), { recursive: true });
    else if (typeof content === 'string') fs.writeFileSync(at(name), content);
    else fs.mkdirSync(at(name));
  };
  const turn = (...changes) => {
    const journal = new Journal(store);
    for (const [name, content] of changes) {
      journal.keep(at(name));
      put(name, content);
      journal.seal(at(name));
    }
  };
  const contents = () =>
    Object.fromEntries(
      fs
        .readdirSync(folder, { recursive: true })
        .map((name) => [name, fs.statSync(at(name)).isFile() ? fs.readFileSync(at(name), 'utf8') : {}]),
    );
  const undoLatest = () => undoTurn(store, undoableTurns(store)[0].id).flatMap(({ left }) => left ?? []);
  for (const [name, content] of Object.entries(files)) put(name, content);
  return { at, put, turn, contents, undoLatest, store, stateDir };
}

test('puts back one turn after another: what was changed, removed, made and replaced', () => {
  const files = { a: 'one', d: {}, 'd/b': 'b', f: 'file' };
  const { at, turn, contents, undoLatest, store } = setUp(files);
  fs.chmodSync(at('d/b'), 0o751);
  turn(['a', 'two'], ['a', 'three'], ['d/b', null], ['d', null], ['d', 'a file'], ['f', null], ['f', {}], ['f/x', 'x']);
  const between = contents();
  turn(['a', 'four'], ['n', {}], ['n/new', 'new']);
  expect([undoLatest(), contents()]).toEqual([[], between]);
  expect([undoLatest(), contents()]).toEqual([[], files]);
  expect(fs.statSync(at('d/b')).mode & 0o777).toBe(0o751);
  expect(undoableTurns(store)).toEqual([]);
});

test('leaves what the owner has changed since, and says where the old content is', () => {
  const { put, turn, contents, stateDir } = setUp({ a: 'old', b: 'old', c: 'old' });
  turn(['a', 'agent'], ['b', null], ['c', 'agent'], ['n', {}], ['new', 'agent']);
  for (const name of ['a', 'b', 'n/own', 'new']) put(name, 'owner');
  const output = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  undo(stateDir, undefined, {});
  const printed = output.mock.calls.join('');
  output.mockRestore();
  expect(process.exitCode).toBe(3);
  process.exitCode = 0;
  expect(contents()).toEqual({ a: 'owner', b: 'owner', c: 'old', n: {}, 'n/own': 'owner', new: 'owner' });
  const kept = /\/a: it has been changed since. Its old content is in (.*)/.exec(printed)[1];
  expect(fs.readFileSync(kept, 'utf8')).toBe('old');
  expect(() => undo(stateDir, '../x', {})).toThrow('there is no turn "../x"');
});

test('writes through no link', () => {
  const { at, put, turn, contents, undoLatest } = setUp({ d: {}, 'd/a': 'old', b: 'old', other: {}, target: 'agent' });
  turn(['d/a', null], ['b', 'agent']);
  for (const [name, target] of Object.entries({ d: 'other', b: 'target' })) {
    put(name, null);
    fs.symlinkSync(target, at(name));
  }
  const before = contents();
  expect(undoLatest()).toEqual(['it has been changed since', 'a link stands in place of one of its folders']);
  expect(contents()).toEqual(before);
});

test("removes none of Git's objects, on which later commits may depend", () => {
  const { turn, contents, undoLatest } = setUp({ '.git': {}, '.git/HEAD': 'old' });
  turn(['.git/object', 'new'], ['.git/HEAD', 'new']);
  expect([undoLatest(), contents()]).toEqual([[], { '.git': {}, '.git/HEAD': 'old', '.git/object': 'new' }]);
});

test('keeps to its limits', () => {
  const { at, turn, undoLatest, store } = setUp({ large: '' });
  fs.truncateSync(at('large'), UNDO_LIMITS.fileBytes + 1);
  turn(['large', 'small']);
  expect(undoLatest()).toEqual(['it was too large to keep']);
  for (let count = 0; count <= UNDO_LIMITS.turns; count++) turn(['a', String(count)]);
  expect(fs.readdirSync(store)).toHaveLength(UNDO_LIMITS.turns);
});
