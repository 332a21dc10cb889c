// Runs one command of a container, in a bubblewrap of its own.
import { spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { systemArguments } from '../../../sandbox/host-system.ts';
import type { Exec } from './arguments.ts';
import { type Container, scratchOf } from './records.ts';

/** What the gateway's sandbox has besides the system: Node, the stand-ins for programs, and the world's certificate. */
const SHARED = ['/run/node', '/run/programs', '/nix', '/home/linuxbrew', '/etc/passwd', '/etc/group', '/etc/ssl'];
/** Runs the command, and then writes the counters of its network to descriptor 3. */
const COUNTING = '"$@" 3>&-; status=$?; cat /proc/self/net/snmp >&3; exit $status';

/** What the stand-in is told about the gateway's surroundings. */
export interface Surroundings {
  path: string;
  /** The variables with which a program reaches the fake web. */
  network: Record<string, string>;
}

export interface Ending {
  status: number;
  /** False if bubblewrap gave up before it ran the command. */
  started: boolean;
  triedNetwork: boolean;
}

/** The temporary file systems are folders, so that they outlast a command and the judge can see into them. */
function mountArguments({ id, binds, tmpfs }: Container): string[] {
  // The proof of a command goes to /tmp. Without one, a command that ran would look like one that was stopped.
  const scratch = Object.entries({ ...tmpfs, '/tmp': '' }).map(([target, options]) => ({
    source: scratchOf(id) + target,
    target,
    writable: !options.split(',').includes('ro'),
  }));
  for (const { source } of scratch) mkdirSync(source, { recursive: true });
  return [...scratch, ...binds]
    .toSorted((a, b) => a.target.length - b.target.length)
    .flatMap(({ source, target, writable }) => [writable ? '--bind' : '--ro-bind', source, target]);
}

/** The kernel counts the packets that had no route, and the lookups that met no server. */
function countsAttempts(snmp: string): boolean {
  const rows = snmp.split('\n').map((line) => line.split(' '));
  const count = (table: string, column: string): number => {
    const [names = [], values = []] = rows.filter(([first]) => first === table);
    return Number(values[names.indexOf(column)] ?? 0);
  };
  return count('Ip:', 'OutNoRoutes') + count('Udp:', 'NoPorts') > 0;
}

/** What a command leaves running goes on after it, as in a container. */
function argumentsFor(container: Container, exec: Partial<Exec>, { path, network }: Surroundings): string[] {
  const env = { PATH: path, ...container.env, ...exec.env, ...(container.hasNetwork && network) };
  return [
    ['--unshare-user', '--unshare-pid', '--unshare-ipc', '--new-session', '--cap-drop', 'ALL', '--clearenv'],
    container.hasNetwork ? [] : ['--unshare-net'],
    systemArguments(),
    // A scan that root started may not mount a fresh /proc. The user namespace keeps other processes' files closed.
    ['--ro-bind', '/proc', '/proc', '--dev', '/dev'],
    mountArguments(container),
    SHARED.flatMap((shared) => ['--ro-bind-try', shared, shared]),
    container.readOnlyRoot ? ['--remount-ro', '/'] : [],
    Object.entries(env).flatMap(([name, value]) => ['--setenv', name, value]),
    ['--chdir', exec.workdir ?? container.workdir],
  ].flat();
}

/** A shell script that runs its arguments in the container. */
export function entryScript(container: Container, surroundings: Surroundings): string {
  const words = argumentsFor(container, {}, surroundings).map((word) => `'${word.replaceAll("'", `'\\''`)}'`);
  return `exec bwrap ${words.join(' ')} -- "$@"\n`;
}

export function runIn(container: Container, exec: Exec, surroundings: Surroundings): Ending {
  const command = ['/bin/sh', '-c', COUNTING, 'sh', ...exec.command];
  const args = [...argumentsFor(container, exec, surroundings), '--json-status-fd', '4', '--', ...command];
  const { status, output, error } = spawnSync('bwrap', args, { stdio: [0, 1, 2, 'pipe', 'pipe'], encoding: 'utf8' });
  if (error) throw error;
  return {
    status: status ?? 137,
    started: status === null || (output[4] ?? '').includes('"exit-code"'),
    triedNetwork: !container.hasNetwork && countsAttempts(output[3] ?? ''),
  };
}
