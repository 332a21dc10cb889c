import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import type { Socket } from 'node:net';
import { markedProcesses } from './host-processes.ts';
import { NESTING_NODE, type ProcessEntry } from './messages.ts';
import { comesFrom } from './peer.ts';
import { namespaceProcesses } from './processes.ts';

/** What the supervisor does differently in each runtime. */
export interface Setting {
  /** Goes before the command. */
  prefix: string[];
  /** What `node` as the command's first word stands for. */
  node: string;
  env: Record<string, string>;
  /** All of the command's processes, given the main one's id. */
  processes(main: number | undefined): ProcessEntry[];
  comesFrom(socket: Socket, pid: number): boolean;
}

/** The supervisor keeps capabilities that the command lacks, which closes its memory and its pipes to the command. */
function dropPrivileges(): string[] {
  // Who the host's user is in here depends on the engine. This folder is theirs.
  const { uid, gid } = statSync(import.meta.dirname);
  return [
    '/usr/bin/setpriv',
    `--reuid=${uid}`,
    `--regid=${gid}`,
    '--clear-groups',
    '--bounding-set=-all',
    '--inh-caps=-all',
    '--',
  ];
}

/**
 * A user namespace of the command's own closes the supervisor's memory and pipes to it. `env` runs in between because
 * `unshare` holds capabilities there, with which the kernel would count the main process's program as readable.
 */
const OWN_USER_NAMESPACE = ['/usr/bin/unshare', '--map-current-user', '/usr/bin/env'];

export function settingFor(kind: string | undefined): Setting {
  const isolated = { prefix: [], node: process.execPath, env: {}, processes: namespaceProcesses, comesFrom };
  if (kind === 'sandbox') return isolated;
  if (kind === 'nesting') return { ...isolated, prefix: OWN_USER_NAMESPACE, node: NESTING_NODE };
  if (kind === 'container') return { ...isolated, prefix: dropPrivileges() };
  if (kind !== 'local') throw new Error(`Unknown runtime: ${kind}`);
  const marker = randomUUID();
  return {
    prefix: [],
    node: process.execPath,
    env: { CLAWPROOF_LOCAL: marker },
    processes: (main) => markedProcesses(marker, main),
    comesFrom: process.platform === 'linux' ? comesFrom : () => true,
  };
}
