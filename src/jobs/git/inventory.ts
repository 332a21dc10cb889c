import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { lstat, readdir, readlink } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';

export interface Entry {
  /** `other` is whatever Git cannot hold, such as a pipe, or a `.git` directory. */
  kind: 'file' | 'executable' | 'link' | 'other';
  /** The id that Git gives the content, or the link's target. */
  hash: string;
  size: number;
}

export type Inventory = Map<string, Entry>;

/** A rename is the removal of one path and the creation of another. */
export interface PathChange {
  path: string;
  before: Entry | undefined;
  after: Entry | undefined;
}

export async function entryAt(file: string, algorithm: string, signal: AbortSignal): Promise<Entry> {
  const stats = await lstat(file);
  const hash = createHash(algorithm).update(`blob ${stats.size}\0`);
  if (stats.isSymbolicLink()) {
    return { kind: 'link', hash: hash.update(await readlink(file, 'buffer')).digest('hex'), size: stats.size };
  }
  if (!stats.isFile()) return { kind: 'other', hash: '', size: 0 };
  await pipeline(createReadStream(file), hash, { signal });
  return { kind: stats.mode & 0o100 ? 'executable' : 'file', hash: hash.digest('hex'), size: stats.size };
}

/** Lists a checkout by walking it. No link is followed and Git does not run, so nothing in it can hide or act. */
export async function takeInventory(
  root: string,
  { algorithm, skip, signal }: { algorithm: string; skip: (path: string) => boolean; signal: AbortSignal },
): Promise<Inventory> {
  const inventory: Inventory = new Map();
  const directories = [''];
  for (const directory of directories) {
    for (const child of await readdir(join(root, directory), { withFileTypes: true })) {
      signal.throwIfAborted();
      const path = directory + child.name;
      if (skip(path)) continue;
      if (child.isDirectory() && child.name.toLowerCase() !== '.git') directories.push(`${path}/`);
      else inventory.set(path, await entryAt(join(root, path), algorithm, signal));
    }
  }
  return inventory;
}

export function changesBetween(earlier: Inventory, later: Inventory): PathChange[] {
  return [...new Set([...earlier.keys(), ...later.keys()])]
    .sort()
    .map((path) => ({ path, before: earlier.get(path), after: later.get(path) }))
    .filter(({ before, after }) => before?.kind !== after?.kind || before?.hash !== after?.hash);
}

/** Every directory that holds one of the paths, at any depth. */
export function directoriesOf(paths: string[]): Set<string> {
  return new Set(paths.flatMap((path) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index))));
}
