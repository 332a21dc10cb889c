import { lstatSync, type Stats } from 'node:fs';
import { join, sep } from 'node:path';

/** Whether `path` is `folder` or lies below it. Both are absolute and normal. */
export function isWithin(folder: string, path: string): boolean {
  return `${path}${sep}`.startsWith(join(folder, sep));
}

/** What stands at a path, without following a link at its end. */
export function entryAt(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOTDIR') return undefined;
    throw error;
  }
}
