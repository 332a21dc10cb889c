import { lstatSync } from 'node:fs';
import { dirname } from 'node:path';
import { type Disk, type DiskEntry, REAL_DISK } from '../../../guard/tools/disk.ts';

/**
 * The disk as it was at an earlier time, as far as that can be told: today's, without what has been created since,
 * and corrected by what a transcript shows. A file's text is today's.
 */
export class PastDisk implements Disk {
  /** In milliseconds since 1970. */
  time = 0;
  readonly #shown = new Map<string, DiskEntry | undefined>();

  /** A transcript shows that the file at a real path was there, or was not. */
  note(file: string, exists: boolean): void {
    this.#shown.set(file, exists ? { kind: 'file', names: 1 } : undefined);
    for (let folder = dirname(file); exists && !this.entry(folder); folder = dirname(folder))
      this.#shown.set(folder, { kind: 'folder', names: 1 });
  }

  // These are properties, since a caller may copy them into an object of its own.
  entry: Disk['entry'] = (path) => {
    if (this.#shown.has(path)) return this.#shown.get(path);
    const entry = REAL_DISK.entry(path);
    return entry?.kind === 'file' && lstatSync(path).birthtimeMs > this.time ? undefined : entry;
  };
  target: Disk['target'] = (path) => REAL_DISK.target(path);
  text: Disk['text'] = (path) => REAL_DISK.text(path);
  list: Disk['list'] = (path) => REAL_DISK.list(path);
}
