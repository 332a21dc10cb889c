import { lstat, mkdir, stat } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { ClawproofError } from '../../core/errors.ts';
import type { Mount, Runtime } from '../../sandbox/sandbox.ts';
import type { Integration } from '../git/integration.ts';
import type { Run } from '../run.ts';
import { removeTree } from '../scratch.ts';

/** Where a checkout appears in the sandbox. */
export const PROJECT = '/project';

/** What the stages of a change work with. */
export interface Workshop {
  run: Run;
  runtime: Runtime;
  integration: Integration;
}

/** The files of one tree, for one stage or one test run. */
export interface Checkout extends AsyncDisposable {
  directory: string;
  /** The checkout, and the project's dependencies read-only. */
  mounts: Mount[];
}

/** A mount follows links, so the repository must not have one on the way to a mount point. */
async function makeMountPoint(checkout: string, path: string): Promise<void> {
  let directory = checkout;
  for (const part of path.split('/')) {
    directory = join(directory, part);
    const found = await lstat(directory).catch(() => undefined);
    if (!found) await mkdir(directory);
    else if (!found.isDirectory()) {
      throw new ClawproofError('config', `cannot mount at ${path}: the repository has a file or a link there`);
    }
  }
}

export async function checkOut(
  { run, integration }: Workshop,
  { name, tree, writable }: { name: string; tree: string; writable: boolean },
): Promise<Checkout> {
  const directory = join(run.directory, name);
  await integration.checkout(tree, directory);
  const mounts: Mount[] = [{ host: directory, path: PROJECT, writable }];
  for (const { host, path } of run.job.policy.mounts) {
    if (!(await stat(host).catch(() => undefined))?.isDirectory()) {
      throw new ClawproofError('config', `cannot mount ${host}: there is no such directory`);
    }
    const inside = posix.resolve(PROJECT, path);
    if (inside.startsWith(`${PROJECT}/`)) {
      await makeMountPoint(directory, posix.relative(PROJECT, inside));
    }
    mounts.push({ host, path: inside });
  }
  return { directory, mounts, [Symbol.asyncDispose]: () => removeTree(directory) };
}
