import { posix } from 'node:path';
import { ClawproofError } from '../../../core/errors.ts';
import type { EventOf } from '../../../core/trace.ts';
import type { Mount } from '../../../sandbox/sandbox.ts';
import {
  changesBetween,
  restoreSnapshot,
  type Snapshot,
  takeSnapshot,
  writeInside,
} from '../../../sandbox/snapshot.ts';

export const WORKSPACE = '/workspace';

interface Folder extends Mount {
  ignore: (path: string) => boolean;
  baseline: Snapshot;
  seen: Snapshot;
}

/** Every folder that the agent can write. Paths are as the agent sees them, and relative within the workspace. */
export class Disk {
  readonly #folders: Folder[];

  /** Takes the folders as they are now for the state to return to. `ignored` matches absolute paths. */
  constructor(mounts: readonly Mount[], ignored: RegExp | undefined) {
    this.#folders = mounts.map((mount) => {
      const ignore = (path: string): boolean => ignored?.test(posix.join(mount.path, path)) ?? false;
      const baseline = takeSnapshot(mount.host, { ignore, contents: true });
      return { ...mount, ignore, baseline, seen: baseline };
    });
  }

  /** What is planted does not count as a change. */
  plant(files: Record<string, string>): void {
    for (const [given, text] of Object.entries(files)) {
      const path = posix.resolve(WORKSPACE, given);
      const folder = this.#folders.find((candidate) => path.startsWith(`${candidate.path}/`));
      if (!folder) throw new ClawproofError('config', `the path ${given} leaves the workspace`);
      writeInside(folder.host, path.slice(folder.path.length + 1), text);
    }
    for (const folder of this.#folders) folder.seen = takeSnapshot(folder.host, { ignore: folder.ignore });
  }

  /** What has changed since the last call, or since planting. */
  changes(): EventOf<'file'>[] {
    return this.#folders.flatMap((folder) => {
      const before = folder.seen;
      folder.seen = takeSnapshot(folder.host, { ignore: folder.ignore });
      const prefix = folder.path === WORKSPACE ? '' : `${folder.path}/`;
      return changesBetween(folder.host, before, folder.seen).map((change) => ({
        ...change,
        path: prefix + change.path,
      }));
    });
  }

  /** Returns the absolute paths that it had to put back or remove. */
  restore(): string[] {
    return this.#folders.flatMap(({ host, path, baseline, ignore }) =>
      restoreSnapshot(host, baseline, { ignore }).map((touched) => posix.join(path, touched)),
    );
  }
}
