import { cpSync, globSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { folderWith } from '../support/guard-talk.ts';

/** What 0.1.0 wrote. It is never regenerated: every later version has to open it as it is. */
export const FIXTURES = join(import.meta.dirname, '../fixtures/0.1.0');
/** The directory in which it was written, which stored paths begin with. */
export const WRITTEN_IN = '/srv/clawproof';

export const readFixture = (path) => readFileSync(join(FIXTURES, path), 'utf8');

export function filesUnder(directory) {
  return globSync('**', { cwd: directory })
    .filter((path) => statSync(join(directory, path)).isFile())
    .sort();
}

/** A copy of the state directory in which 0.1.0 installed the guard, with its stored paths moved to the copy. */
export function releasedGuardState(name = 'state') {
  const dir = join(folderWith(), name);
  cpSync(join(FIXTURES, 'guard/state'), dir, { recursive: true });
  for (const file of filesUnder(dir).map((path) => join(dir, path)))
    writeFileSync(file, readFileSync(file, 'utf8').replaceAll(`${WRITTEN_IN}/openclaw`, dir));
  return dir;
}
