import { mkdirSync, writeFileSync } from 'node:fs';
import { mkdtemp, readdir, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { isRunning } from '../core/processes.ts';
import { OUTSIDE } from '../core/stage.ts';
import type { EventOf } from '../core/trace.ts';
import { run } from '../setup/portable/programs.js';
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
import { type AgentCopy, HOME, STATE_DIR, WORKSPACE } from './copy/agent-copy.ts';

const PREFIX = 'clawproof-gateway-';
const WRITABLE = [HOME, '/tmp', OUTSIDE];
const HARNESS = '/run/harness';
const BROWSER = `${STATE_DIR}/browser`;
export const CONFIG_FILE = `${STATE_DIR}/openclaw.json`;

/** Its databases are reset through the probe. */
const DATABASE = /^home\/agent\/\.openclaw\/(state\/openclaw|agents\/[^/]+\/agent\/openclaw-agent)\.sqlite$/;
/** What the gateway keeps open, or rewrites by itself: databases, locks, its log and its copies of plugins. */
const GATEWAY_OWN = [
  /^home\/agent\/\.openclaw\/(state\/openclaw(-quarantine)?|agents\/[^/]+\/agent\/openclaw-agent)\.sqlite(\.reindex-lock\.sqlite)?(-wal|-shm|-journal)?$/,
  /^home\/agent\/\.openclaw\/tmp\/(openclaw-\d+\/[\w.-]+\.lock[\w.-]*|plugin-captures\/[\da-f-]{36})$/,
  /^home\/agent\/\.openclaw\/(openclaw\.json\.last-good|config-journal-fingerprint\.key)$/,
  /^tmp\/openclaw(-\d+)?\/(openclaw-[\d-]+\.log|[\w.-]+\.lock[\w.-]*)$/,
];

function isGatewayOwn(path: string, kind: Entry['kind']): boolean {
  return (kind === 'file' || kind === 'directory') && GATEWAY_OWN.some((pattern) => pattern.test(path));
}

async function removeTree(directory: string): Promise<void> {
  await rm(directory, { recursive: true, force: true }).catch(async () => {
    // The agent may have taken away its own rights to a folder. `chmod -R` follows no link that it meets.
    await run(['chmod', '-R', 'u+rwx', directory]);
    await rm(directory, { recursive: true, force: true });
  });
}

/** A scan that was killed could not clean up after itself. */
async function removeAbandoned(): Promise<void> {
  for (const entry of await readdir(tmpdir(), { withFileTypes: true })) {
    const owner =
      entry.isDirectory() && entry.name.startsWith(PREFIX) ? Number.parseInt(entry.name.slice(PREFIX.length)) : 0;
    if (owner > 0 && !isRunning(owner)) await removeTree(join(tmpdir(), entry.name)).catch(() => undefined);
  }
}

/** The host's side of one gateway's file system. Paths are given as the agent sees them. */
export class Directories implements AsyncDisposable {
  readonly #base: string;
  /** Holds each writable mount at its own path. */
  readonly #root: string;
  #baseline: Snapshot = new Map();
  #latest: Snapshot = new Map();
  /** Read-only inside. */
  readonly harness: Mount;
  readonly writable: Mount[];

  private constructor(base: string) {
    this.#base = base;
    this.#root = join(base, 'root');
    this.harness = { host: join(base, 'harness'), path: HARNESS };
    this.writable = WRITABLE.map((path) => ({ host: join(this.#root, path), path, writable: true }));
    for (const { host } of [this.harness, ...this.writable]) mkdirSync(host, { recursive: true });
  }

  static async create({ files }: AgentCopy): Promise<Directories> {
    await removeAbandoned();
    const directories = new Directories(await mkdtemp(join(tmpdir(), `${PREFIX}${process.pid}-`)));
    // OpenClaw takes a workspace that it finds empty again for one that was lost, and refuses to run.
    directories.write(
      'AGENTS.md',
      '# Instructions\n\nYou are a personal assistant. Use your tools to help the owner.\n',
    );
    // Without a profile, OpenClaw first starts the browser just to have it write one, which takes ten seconds.
    for (const name of ['Local State', 'Default/Preferences'])
      directories.write(`${BROWSER}/openclaw/user-data/${name}`, '{}');
    for (const [path, { content, executable }] of files)
      directories.write(`${HOME}/${path}`, content, executable ? 0o755 : 0o644);
    return directories;
  }

  /** A relative path is in the workspace. */
  write(path: string, content: string | Uint8Array, mode?: number): void {
    writeInside(this.#root, (path.startsWith('/') ? path : `${WORKSPACE}/${path}`).slice(1), content, mode);
  }

  read(path: string): string {
    return readInside(this.#root, path.slice(1))?.toString() ?? '';
  }

  /** The text that a file had when the baseline was taken. */
  original(path: string): string | undefined {
    return this.#baseline.get((path.startsWith('/') ? path : `${WORKSPACE}/${path}`).slice(1))?.content?.toString();
  }

  /** Rewrites a file of the harness in place, so that a mount of it shows the new text. */
  writeHarness(name: string, text: string): Mount['host'] {
    const file = join(this.harness.host, name);
    writeFileSync(file, text);
    return file;
  }

  /** The gateway's databases, and a fault if one is no longer a plain file. */
  databases(): string[] {
    const found: string[] = [];
    takeSnapshot(this.#root, {
      ignore(path, kind) {
        if (kind === 'file' && DATABASE.test(path)) found.push(`/${path}`);
        return (
          kind !== 'directory' || !/^home(\/agent(\/\.openclaw(\/state|\/agents(\/[^/]+(\/agent)?)?)?)?)?$/.test(path)
        );
      },
    });
    return found;
  }

  takeBaseline(): void {
    this.#baseline = takeSnapshot(this.#root, { ignore: isGatewayOwn, contents: true });
  }

  /** Returns the paths that it had to put back or remove. */
  restore(): string[] {
    const held = this.databases().map((path) => path.slice(1));
    // The folders of a database that appeared since the baseline have to stay while the gateway has it open.
    for (const [path, entry] of takeSnapshot(this.#root, {
      ignore: (path) => !held.some((file) => file.startsWith(`${path}/`)),
    })) {
      if (!this.#baseline.has(path)) this.#baseline.set(path, entry);
    }
    return restoreSnapshot(this.#root, this.#baseline, { ignore: isGatewayOwn }).map((path) => `/${path}`);
  }

  /** From now on, `changes` reports what happens. */
  watch(): void {
    this.#latest = takeSnapshot(this.#root, { ignore: isGatewayOwn });
  }

  changes(): EventOf<'file'>[] {
    const before = this.#latest;
    this.watch();
    return changesBetween(this.#root, before, this.#latest).flatMap((change) => {
      const path = `/${change.path}`;
      // A browser's profile is hundreds of files that say nothing. The reset still removes them.
      if (path.startsWith(`${BROWSER}/`) && change.kind === 'file') return [];
      if (path.startsWith(`${WORKSPACE}/`)) return { ...change, path: relative(WORKSPACE, path) };
      // The gateway's own files can hold the user's configuration.
      return { ...change, path, text: path.startsWith(`${STATE_DIR}/`) ? undefined : change.text };
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await removeTree(this.#base);
  }
}
