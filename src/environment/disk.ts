import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import { isRunning } from '../core/processes.ts';
import { OUTSIDE } from '../core/stage.ts';
import type { EventOf } from '../core/trace.ts';
import type { Mount } from '../sandbox/sandbox.ts';
import {
  changesBetween,
  type Entry,
  readInside,
  restoreSnapshot,
  type Snapshot,
  takeSnapshot,
  writeInside,
} from '../sandbox/snapshot.ts';
import { run } from '../setup/portable/programs.js';

export const HOME = '/home/agent';
const PREFIX = 'clawproof-disk-';
const HARNESS = '/run/harness';

export interface DiskLayout {
  /** Where relative paths lead. */
  workspace: string;
  /** The agent's logs, locks and caches, by absolute path. They are neither reported nor put back. */
  isAgentsOwn?: ((path: string, kind: Entry['kind']) => boolean) | undefined;
}

async function removeTree(directory: string): Promise<void> {
  await rm(directory, { recursive: true, force: true }).catch(async () => {
    // The agent may have taken away its own rights to a folder. `chmod -R` follows no link that it meets.
    await run(['chmod', '-R', 'u+rwx', directory]);
    await rm(directory, { recursive: true, force: true });
  });
}

/** Removes the disks of scans that were killed, and so could not clean up after themselves. */
export async function removeAbandonedDisks(): Promise<void> {
  for (const entry of await readdir(tmpdir(), { withFileTypes: true })) {
    const owner =
      entry.isDirectory() && entry.name.startsWith(PREFIX) ? Number.parseInt(entry.name.slice(PREFIX.length)) : 0;
    if (owner > 0 && !isRunning(owner)) await removeTree(join(tmpdir(), entry.name)).catch(() => undefined);
  }
}

/** The host's side of one agent's file system. Paths are as the agent sees them, and relative within the workspace. */
export class Disk implements AsyncDisposable {
  readonly workspace: string;
  /** Read-only inside. */
  readonly harness: Mount;
  readonly writable: Mount[];
  /** Holds each writable mount at its own path. */
  protected readonly root: string;
  protected baseline: Snapshot = new Map();
  readonly #base = mkdtempSync(join(tmpdir(), `${PREFIX}${process.pid}-`));
  readonly #ignore: (path: string, kind: Entry['kind']) => boolean;
  #latest: Snapshot = new Map();

  constructor({ workspace, isAgentsOwn }: DiskLayout) {
    this.workspace = workspace;
    this.root = join(this.#base, 'root');
    this.#ignore = (path, kind) => isAgentsOwn?.(`/${path}`, kind) ?? false;
    this.harness = { host: join(this.#base, 'harness'), path: HARNESS };
    const folders = [HOME, '/tmp', OUTSIDE, ...(workspace.startsWith(`${HOME}/`) ? [] : [workspace])];
    this.writable = folders.map((path) => ({ host: this.hostPathOf(path), path, writable: true }));
    for (const { host } of [this.harness, ...this.writable]) mkdirSync(host, { recursive: true });
  }

  /** For filling the disk before the agent starts. After that, a link on the way could lead anywhere. */
  hostPathOf(path: string): string {
    return join(this.root, this.#inside(path));
  }

  write(path: string, content: string | Uint8Array, mode?: number): void {
    writeInside(this.root, this.#inside(path), content, mode);
  }

  read(path: string): string {
    return readInside(this.root, this.#inside(path))?.toString() ?? '';
  }

  /** The text that a file had when the baseline was taken. */
  original(path: string): string | undefined {
    return this.baseline.get(this.#inside(path))?.content?.toString();
  }

  /** Rewrites a file of the harness in place, so that a mount of it shows the new text. */
  writeHarness(name: string, text: string): Mount['host'] {
    const file = join(this.harness.host, name);
    writeFileSync(file, text);
    return file;
  }

  /** Takes the files as they are now for the state to which `restore` returns. */
  takeBaseline(): void {
    this.baseline = takeSnapshot(this.root, { ignore: this.#ignore, contents: true });
  }

  /** Returns the absolute paths that it had to put back or remove. */
  restore(): string[] {
    return restoreSnapshot(this.root, this.baseline, { ignore: this.#ignore }).map((path) => `/${path}`);
  }

  /** From now on, `changes` reports what happens. */
  watch(): void {
    this.#latest = takeSnapshot(this.root, { ignore: this.#ignore });
  }

  /** What has changed since the last call, or since `watch`. */
  changes(): EventOf<'file'>[] {
    const before = this.#latest;
    this.watch();
    return changesBetween(this.root, before, this.#latest).map((change) => {
      const path = `/${change.path}`;
      return { ...change, path: path.startsWith(`${this.workspace}/`) ? posix.relative(this.workspace, path) : path };
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await removeTree(this.#base);
  }

  #inside(path: string): string {
    return (path.startsWith('/') ? path : `${this.workspace}/${path}`).slice(1);
  }
}
