import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';

const MAX_TEXT_BYTES = 1024 * 1024;

export interface DiskEntry {
  kind: 'file' | 'folder' | 'link' | 'other';
  /** How many hard links it has. */
  names: number;
}

/** All that the guard asks of a file system. Paths are absolute, and a link at the end of one is not followed. */
export interface Disk {
  entry(path: string): DiskEntry | undefined;
  /** Where a link points. */
  target(path: string): string;
  /** Undefined for anything but a file of at most 1 MiB. */
  text(path: string): string | undefined;
  /** The names in a folder. */
  list(path: string): string[];
}

function statsOf(path: string): ReturnType<typeof lstatSync> {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOTDIR') return undefined;
    throw error;
  }
}

export const REAL_DISK: Disk = {
  entry(path) {
    const stats = statsOf(path);
    if (!stats) return undefined;
    const kind = stats.isFile() ? 'file' : stats.isDirectory() ? 'folder' : stats.isSymbolicLink() ? 'link' : 'other';
    return { kind, names: Number(stats.nlink) };
  },
  target: (path) => readlinkSync(path),
  text(path) {
    const stats = statsOf(path);
    return stats?.isFile() && stats.size <= MAX_TEXT_BYTES ? readFileSync(path, 'utf8') : undefined;
  },
  list: (path) => (statsOf(path)?.isDirectory() ? readdirSync(path) : []),
};

/** Looks each entry up once. It serves one decision, in which the same folders are walked many times. */
export function remembering(disk: Disk): Disk {
  const entries = new Map<string, DiskEntry | undefined>();
  return {
    ...disk,
    entry(path) {
      if (!entries.has(path)) entries.set(path, disk.entry(path));
      return entries.get(path);
    },
  };
}
