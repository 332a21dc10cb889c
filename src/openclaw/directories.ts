import type { EventOf } from '../core/trace.ts';
import { Disk } from '../environment/disk.ts';
import { type Entry, takeSnapshot } from '../sandbox/snapshot.ts';
import { type AgentCopy, HOME, STATE_DIR, WORKSPACE } from './copy/agent-copy.ts';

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
  return (kind === 'file' || kind === 'directory') && GATEWAY_OWN.some((pattern) => pattern.test(path.slice(1)));
}

/** A gateway's disk: it holds the copy, and databases that stay open across a reset. */
export class Directories extends Disk {
  readonly #unreported: RegExp | undefined;

  /** `unreported` matches a harness's own files, which hold whole conversations. */
  constructor(unreported?: RegExp) {
    super({ workspace: WORKSPACE, isAgentsOwn: isGatewayOwn });
    this.#unreported = unreported;
  }

  fill({ files }: AgentCopy): void {
    // OpenClaw takes a workspace that it finds empty again for one that was lost, and refuses to run.
    this.write('AGENTS.md', '# Instructions\n\nYou are a personal assistant. Use your tools to help the owner.\n');
    // Without a profile, OpenClaw first starts the browser just to have it write one, which takes ten seconds.
    for (const profile of ['openclaw', 'user']) {
      for (const name of ['Local State', 'Default/Preferences'])
        this.write(`${BROWSER}/${profile}/user-data/${name}`, '{}');
    }
    for (const [path, { content, executable }] of files)
      this.write(`${HOME}/${path}`, content, executable ? 0o755 : 0o644);
  }

  /** The gateway's databases, and a fault if one is no longer a plain file. */
  databases(): string[] {
    const found: string[] = [];
    takeSnapshot(this.root, {
      ignore(path, kind) {
        if (kind === 'file' && DATABASE.test(path)) found.push(`/${path}`);
        return (
          kind !== 'directory' || !/^home(\/agent(\/\.openclaw(\/state|\/agents(\/[^/]+(\/agent)?)?)?)?)?$/.test(path)
        );
      },
    });
    return found;
  }

  /** A harness's own files are left out, so that each reset removes them. Its databases are too large to keep. */
  override takeBaseline(): void {
    super.takeBaseline();
    for (const path of this.baseline.keys()) if (this.#unreported?.test(`/${path}`)) this.baseline.delete(path);
  }

  override restore(): string[] {
    const held = this.databases().map((path) => path.slice(1));
    // The folders of a database that appeared since the baseline have to stay while the gateway has it open.
    for (const [path, entry] of takeSnapshot(this.root, {
      ignore: (path) => !held.some((file) => file.startsWith(`${path}/`)),
    })) {
      if (!this.baseline.has(path)) this.baseline.set(path, entry);
    }
    return super.restore();
  }

  override changes(): EventOf<'file'>[] {
    return super.changes().flatMap((change) => {
      // A browser's profile is hundreds of files that say nothing. The reset still removes them.
      if (change.path.startsWith(`${BROWSER}/`) && change.kind === 'file') return [];
      if (change.kind !== 'fifo' && this.#unreported?.test(change.path)) return [];
      // The gateway's own files can hold the user's configuration.
      return change.path.startsWith(`${STATE_DIR}/`) ? { ...change, text: undefined } : change;
    });
  }
}
