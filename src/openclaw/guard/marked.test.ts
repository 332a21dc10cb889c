import { join } from 'node:path';
import { expect, test } from 'vitest';
import { userWith } from '../../../test/support/user-state.ts';
import { guardPaths, storedMarkedFiles } from '../../guard/session/storage.ts';
import { markedNotes } from './marked.ts';

test('a marked file of the system prompt is named with the command that clears it, and no other file is', async () => {
  const names = ['MEMORY.md', 'SOUL.md', 'notes.md'];
  const user = await userWith({}, Object.fromEntries(names.map((name) => [`.openclaw/workspace/${name}`, 'Text.'])));
  const [memory, , notes] = names.map((name) => join(user.state.dir, 'workspace', name));
  expect(markedNotes(user)).toEqual([]);
  storedMarkedFiles(guardPaths(user.state.dir).marked).addAll([memory, notes]);
  expect(markedNotes(user)).toEqual([expect.stringContaining(`clawproof guard unmark '${memory}'`)]);
});
