import { accessSync, constants, existsSync, statfsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';

const CAUSES: Record<string, string> = {
  EROFS: 'is on a read-only file system',
  EACCES: 'may not be written by this user',
};

/** Why nothing of `bytes` can be put in a directory, which need not exist yet. Undefined if no cause can be seen. */
export function whyUnwritable(directory: string, bytes = 1): string | undefined {
  let nearest = resolve(directory);
  while (!existsSync(nearest)) nearest = dirname(nearest);
  try {
    accessSync(nearest, constants.W_OK);
    const { bavail, bsize, blocks } = statfsSync(nearest);
    // Some file systems state no size.
    if (blocks === 0 || bavail * bsize >= bytes) return undefined;
    return `the disk that holds ${nearest} is full: ${Math.floor((bavail * bsize) / 1e6)} MB are free`;
  } catch (error) {
    const cause = CAUSES[(error as NodeJS.ErrnoException).code ?? ''];
    return cause && `${nearest} ${cause}`;
  }
}
