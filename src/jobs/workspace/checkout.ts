import { execFile } from 'node:child_process';
import { lstat, mkdir, realpath, stat, writeFile } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import { promisify } from 'node:util';
import { ClawproofError } from '../../core/errors.ts';
import type { Mount } from '../../sandbox/sandbox.ts';
import { contains } from '../admission.ts';
import { removeTree } from '../scratch.ts';
import type { Workspace } from './workspace.ts';

/** Where a checkout appears in the sandbox. */
export const PROJECT = '/project';

/** The files of one tree, for one stage or one command. */
export interface Checkout extends AsyncDisposable {
  directory: string;
  /** The checkout, and its history and the project's mounts read-only. */
  mounts: Mount[];
  /** Paths that are not in the tree and that we put there: what was installed, and mount points. */
  supplied: Set<string>;
}

type Kind = 'file' | 'directory';

/** A mount follows links, so the repository must not have one on the way to a mount point. */
async function makeMountPoint(checkout: Checkout, path: string, kind: Kind): Promise<void> {
  const parts = path.split('/');
  for (let depth = 1; depth <= parts.length; depth++) {
    const place = join(checkout.directory, ...parts.slice(0, depth));
    const isLast = depth === parts.length;
    const wantsFile = isLast && kind === 'file';
    const found = await lstat(place).catch(() => undefined);
    if (!found) {
      await (wantsFile ? writeFile(place, '') : mkdir(place));
      if (isLast) checkout.supplied.add(path);
    } else if (!(wantsFile ? found.isFile() : found.isDirectory())) {
      const other = wantsFile ? 'directory' : 'file';
      throw new ClawproofError('config', `cannot mount at ${path}: the repository has a ${other} or a link there`);
    }
  }
}

/** Dependencies often lie in the user's checkout, where a committed link could point the mount at anything. */
async function kindOfMountSource(host: string, project: string): Promise<Kind> {
  const found = await stat(host).catch(() => undefined);
  if (!found?.isDirectory() && !found?.isFile()) {
    throw new ClawproofError('config', `cannot mount ${host}: there is no such directory or file`);
  }
  for (let path = host; path !== dirname(path); path = dirname(path)) {
    if ((await lstat(path)).isSymbolicLink() && contains(project, await realpath(dirname(path)))) {
      throw new ClawproofError('config', `cannot mount ${host}: it is reached through a link in the project`);
    }
  }
  return found.isFile() ? 'file' : 'directory';
}

/** Copies, so that tests can write their caches and builds, and none of it lasts. The tree's own files come first. */
async function copyInstalled({ installed, signal }: Workspace, checkout: Checkout): Promise<void> {
  if (!installed) return;
  const root = await realpath(checkout.directory);
  for (const [index, path] of installed.paths.entries()) {
    const target = join(root, path);
    const parent = await realpath(dirname(target)).catch(() => undefined);
    if (parent !== dirname(target) || !(await stat(parent)).isDirectory()) continue;
    if (await lstat(target).catch(() => undefined)) continue;
    await promisify(execFile)('cp', ['-RPp', join(installed.directory, String(index)), target], { signal });
    checkout.supplied.add(path);
  }
}

export async function checkOut(
  workspace: Workspace,
  { name, tree, writable }: { name: string; tree: string; writable: boolean },
): Promise<Checkout> {
  const { policy, history } = workspace;
  const directory = join(workspace.directory, name);
  const checkout: Checkout = {
    directory,
    mounts: [{ host: directory, path: PROJECT, writable }],
    supplied: new Set(),
    [Symbol.asyncDispose]: () => removeTree(directory),
  };
  await workspace.integration.checkout(tree, directory);
  await copyInstalled(workspace, checkout);
  for (const { host, path } of [...(history ? [{ host: history, path: '.git' }] : []), ...policy.mounts]) {
    const kind = host === history ? 'directory' : await kindOfMountSource(host, policy.path);
    const inside = posix.resolve(PROJECT, path);
    if (inside.startsWith(`${PROJECT}/`)) await makeMountPoint(checkout, posix.relative(PROJECT, inside), kind);
    checkout.mounts.push({ host, path: inside });
  }
  return checkout;
}
