import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { userWith } from '../../test/support/user-state.ts';
import { programsOf } from './programs.ts';

test("a copy of an owner's agent gets a stand-in only for a program that the owner has", async () => {
  const folder = await mkdtemp(join(tmpdir(), 'programs-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, 'himalaya'), '');
  const [plain, prepending] = [await userWith({}), await userWith({ tools: { exec: { pathPrepend: [folder] } } })];
  expect(programsOf(plain, { HOME: folder })).not.toContain('himalaya');
  expect(programsOf(plain, { HOME: folder, PATH: folder })).toContain('himalaya');
  expect(programsOf(prepending, { HOME: folder })).toContain('himalaya');
  expect(programsOf(undefined, {})).toEqual(['gh', 'gog', 'himalaya']);
});
