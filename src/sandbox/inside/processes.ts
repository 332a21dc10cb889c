import { readFileSync, readdirSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { COMMAND_LIMIT, type ProcessEntry } from './messages.ts';

const KILL_WAIT_MS = 5_000;

function readProcess(pid: number): ProcessEntry | undefined {
  try {
    const status = readFileSync(`/proc/${pid}/status`, 'utf8');
    const field = (name: string): string => new RegExp(`^${name}:\\s+(\\S+)`, 'm').exec(status)?.[1] ?? '0';
    // A process whose first thread has ended shows as a zombie while its other threads run on.
    if (field('State') === 'Z' && field('Threads') === '1') return undefined;
    const command = readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ').trim().slice(0, COMMAND_LIMIT);
    return { pid, parent: Number(field('PPid')), command, rssBytes: Number(field('VmRSS')) * 1024 };
  } catch {
    return undefined;
  }
}

/** In a process namespace of our own, everything but its init and the supervisor is the command's. */
export function namespaceProcesses(): ProcessEntry[] {
  return readdirSync('/proc')
    .map(Number)
    .filter((pid) => pid > 1 && pid !== process.pid)
    .flatMap((pid) => readProcess(pid) ?? []);
}

/** Kills the listed processes that are `chosen`, until none is left. */
export async function killProcesses(list: () => ProcessEntry[], chosen: (pid: number) => boolean): Promise<void> {
  const deadline = Date.now() + KILL_WAIT_MS;
  for (;;) {
    const left = list().filter(({ pid }) => chosen(pid));
    if (left.length === 0) return;
    if (Date.now() > deadline) throw new Error(`${left.length} processes did not end`);
    for (const { pid } of left) {
      try {
        process.kill(pid, 'SIGKILL');
      } catch {
        // It has ended already.
      }
    }
    await sleep(5);
  }
}
