import { lstat, mkdir, realpath, stat } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import { ClawproofError } from '../../core/errors.ts';
import type { Mount, Runtime } from '../../sandbox/sandbox.ts';
import { contains } from '../admission.ts';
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

/** Dependencies often lie in the user's checkout, where a committed link could point the mount at anything. */
async function checkMountSource(host: string, project: string): Promise<void> {
  if (!(await stat(host).catch(() => undefined))?.isDirectory()) {
    throw new ClawproofError('config', `cannot mount ${host}: there is no such directory`);
  }
  for (let path = host; path !== dirname(path); path = dirname(path)) {
    if ((await lstat(path)).isSymbolicLink() && contains(project, await realpath(dirname(path)))) {
      throw new ClawproofError('config', `cannot mount ${host}: it is reached through a link in the project`);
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
    await checkMountSource(host, run.job.policy.path);
    const inside = posix.resolve(PROJECT, path);
    if (inside.startsWith(`${PROJECT}/`)) {
      await makeMountPoint(directory, posix.relative(PROJECT, inside));
    }
    mounts.push({ host, path: inside });
  }
  return { directory, mounts, [Symbol.asyncDispose]: () => removeTree(directory) };
}
