// The first release, as a baseline.
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../src/core/package.ts';
import { cached } from '../src/setup/portable/cache.js';
import { npm } from '../src/setup/portable/npm.js';
import { run } from '../src/setup/portable/programs.js';
import { note } from './measure.ts';

export const RELEASE = '5079bbc';

/** Takes it from this clone's history into the cache. Returns its checkout, and the ids of its scenarios. */
export async function ensureRelease(): Promise<{ root: string; ids: Set<string> }> {
  const root = await cached(`clawproof-${RELEASE}`, async (directory: string) => {
    note(`checking ${RELEASE} out, and installing its dependencies`);
    const archive = join(directory, 'source.tar');
    await run(['git', 'archive', '--output', archive, RELEASE], { cwd: PACKAGE_ROOT }).catch((cause: unknown) => {
      throw new Error(`The baseline is commit ${RELEASE}, which needs a clone with its whole history.`, { cause });
    });
    await run(['tar', '-xf', archive], { cwd: directory });
    await rm(archive);
    await npm(['ci', '--ignore-scripts', '--omit=dev', '--prefer-offline'], { cwd: directory });
  });
  // `run` keeps only the end of a long output.
  const ids = new Set<string>();
  const onLine = (line: string): void => void ids.add(line.split(/\s/)[0]!);
  await run([process.execPath, join(root, 'bin/clawproof.js'), 'list', 'scenarios'], { cwd: root, onLine });
  return { root, ids };
}
