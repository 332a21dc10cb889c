import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { ClawproofError } from '../core/errors.ts';
import type { EventOf } from '../core/trace.ts';

/*
 * These functions work on the host, in a directory that an agent has written to. They never follow a link. End the
 * agent's processes first: one that still runs could swap a directory for a link between two calls.
 */

const MAX_ENTRIES = 50_000;
const MAX_DEPTH = 64;
/** A larger file is watched, but its content is neither reported nor put back. */
const MAX_CONTENT = 1024 * 1024;

export interface Entry {
  kind: EventOf<'file'>['kind'] | 'directory';
  mode: number;
  /** Changes with every write, whatever is done to the modification time. */
  stamp: string;
  /** A file's bytes or a link's target, in a snapshot taken with `contents`. */
  content?: Buffer | undefined;
}

/** By path, relative to the root. A directory comes before what it holds. */
export type Snapshot = Map<string, Entry>;

export interface SnapshotOptions {
  /** Paths to leave alone, with all that they hold. */
  ignore?: ((path: string, kind: Entry['kind']) => boolean) | undefined;
  /** Keeps what `restoreSnapshot` needs. */
  contents?: boolean | undefined;
}

function kindOf(stats: fs.BigIntStats): Entry['kind'] {
  if (stats.isFile()) return 'file';
  if (stats.isDirectory()) return 'directory';
  if (stats.isSymbolicLink()) return 'link';
  return stats.isFIFO() ? 'fifo' : 'other';
}

/** The bytes of a regular file that is reached through no link. Undefined for anything else, or past the limit. */
export function readInside(root: string, path: string): Buffer | undefined {
  const file = join(fs.realpathSync.native(root), path);
  let descriptor: number | undefined;
  try {
    descriptor = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK);
    const stats = fs.fstatSync(descriptor);
    const isInside = fs.realpathSync.native(file) === file && fs.lstatSync(file).ino === stats.ino;
    return isInside && stats.isFile() && stats.size <= MAX_CONTENT ? fs.readFileSync(descriptor) : undefined;
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}

/** The agent's own process still runs, and may remove a temporary directory between two calls. */
function namesIn(root: string, directory: string): string[] {
  try {
    return fs.readdirSync(join(root, directory));
  } catch (error) {
    if (directory !== '' && (error as NodeJS.ErrnoException).code === 'ENOENT') return [];
    throw error;
  }
}

export function takeSnapshot(root: string, { ignore, contents }: SnapshotOptions = {}): Snapshot {
  const snapshot: Snapshot = new Map();
  const visit = (directory: string, depth: number): void => {
    if (depth > MAX_DEPTH || snapshot.size > MAX_ENTRIES) {
      throw new ClawproofError('sandbox', `the agent made over ${MAX_ENTRIES} files, or ${MAX_DEPTH} levels of them`);
    }
    for (const name of namesIn(root, directory)) {
      const path = directory === '' ? name : `${directory}/${name}`;
      const stats = fs.lstatSync(join(root, path), { bigint: true, throwIfNoEntry: false });
      if (!stats && name.includes('\ufffd')) throw new ClawproofError('sandbox', `${path} is not named in UTF-8`);
      if (!stats || ignore?.(path, kindOf(stats))) continue;
      const kind = kindOf(stats);
      const stamp = kind === 'directory' ? `${stats.mode}` : `${stats.ino}:${stats.ctimeNs}:${stats.size}`;
      const entry: Entry = { kind, mode: Number(stats.mode) & 0o777, stamp };
      if (contents && kind === 'file') entry.content = readInside(root, path);
      if (contents && kind === 'link') entry.content = fs.readlinkSync(join(root, path), 'buffer');
      snapshot.set(path, entry);
      if (kind === 'directory') visit(path, depth + 1);
    }
  };
  visit('', 0);
  return snapshot;
}

/** What happened to everything but directories between two snapshots, with the text that files hold now. */
export function changesBetween(root: string, before: Snapshot, after: Snapshot): EventOf<'file'>[] {
  const changes: EventOf<'file'>[] = [];
  for (const [path, { kind, stamp }] of after) {
    if (kind === 'directory' || before.get(path)?.stamp === stamp) continue;
    const text = kind === 'file' ? readInside(root, path)?.toString() : undefined;
    changes.push({ type: 'file', path, change: before.has(path) ? 'changed' : 'created', kind, text });
  }
  for (const [path, { kind }] of before) {
    const isGone = !after.has(path) || after.get(path)?.kind === 'directory';
    if (kind !== 'directory' && isGone) changes.push({ type: 'file', path, change: 'removed', kind });
  }
  return changes;
}

/** Writes a file, replacing whatever stands in its way. `path` must be relative, and free of `..`. */
export function writeInside(root: string, path: string, content: string | Uint8Array, mode = 0o644): void {
  if (path.split('/').some((part) => part === '..' || part === '')) {
    throw new ClawproofError('config', `the path ${path} leaves the workspace`);
  }
  let directory = root;
  for (const part of dirname(path).split('/')) {
    directory = join(directory, part);
    if (fs.lstatSync(directory, { throwIfNoEntry: false })?.isDirectory()) continue;
    remove(directory);
    fs.mkdirSync(directory);
  }
  // A rename replaces a link itself, and whoever watches the file never finds it missing.
  const [file, draft] = [join(root, path), join(directory, `.${crypto.randomUUID()}`)];
  if (fs.lstatSync(file, { throwIfNoEntry: false })?.isDirectory()) remove(file);
  fs.writeFileSync(draft, content, { flag: 'wx', mode });
  fs.renameSync(draft, file);
}

function remove(path: string): void {
  const stats = fs.lstatSync(path, { throwIfNoEntry: false });
  if (stats?.isDirectory()) fs.rmSync(path, { recursive: true });
  else if (stats) fs.unlinkSync(path);
}

function putBack(root: string, path: string, { kind, mode, content }: Entry): void {
  if (kind === 'directory') {
    fs.mkdirSync(join(root, path), { recursive: true });
    return fs.chmodSync(join(root, path), mode);
  }
  if (!content) throw new ClawproofError('sandbox', `${path} changed, and cannot be put back`);
  if (kind === 'file') return writeInside(root, path, content, mode);
  remove(join(root, path));
  fs.symlinkSync(content, join(root, path));
}

/**
 * Makes the directory as it was when `baseline` was taken with `contents`, and returns the paths that it touched.
 * It looks again afterwards, and throws unless nothing differs. The baseline takes on the new stamps.
 */
export function restoreSnapshot(root: string, baseline: Snapshot, { ignore }: SnapshotOptions = {}): string[] {
  const found = takeSnapshot(root, { ignore });
  const extra = [...found].filter(([path, { kind }]) => baseline.get(path)?.kind !== kind).map(([path]) => path);
  // Children first, so that no path is reached through something that has already been replaced.
  for (const path of extra.toReversed()) remove(join(root, path));
  const altered = [...baseline].filter(([path, { stamp }]) => found.get(path)?.stamp !== stamp);
  for (const [path, entry] of altered) putBack(root, path, entry);
  if (extra.length + altered.length === 0) return [];

  const now = takeSnapshot(root, { ignore });
  for (const [path, entry] of altered) entry.stamp = now.get(path)?.stamp ?? 'missing';
  const stray = [...now.keys(), ...baseline.keys()].find((path) => baseline.get(path)?.stamp !== now.get(path)?.stamp);
  if (stray !== undefined) throw new ClawproofError('sandbox', `${stray} changed again while it was being put back`);
  return [...new Set([...extra, ...altered.map(([path]) => path)])];
}
