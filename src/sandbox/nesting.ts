import { readdirSync, statSync } from 'node:fs';
import { bwrapArguments } from './host-system.ts';
import { NESTING_NODE } from './inside/messages.ts';

/**
 * Root may write the kernel's settings in /proc without any capability, so for root all but the processes' own
 * folders is read-only. The kernel then also refuses an inner sandbox a fresh /proc, which would undo this.
 */
function coverKernelSettings(): string[] {
  if (statSync('/proc/version').uid !== process.getuid?.()) return [];
  return readdirSync('/proc', { withFileTypes: true })
    .filter((entry) => !/^\d+$/.test(entry.name) && !entry.isSymbolicLink())
    .flatMap(({ name }) => ['--ro-bind-try', `/proc/${name}`, `/proc/${name}`]);
}

/**
 * Bubblewrap's arguments for a sandbox in which others can be made. That takes a writable /proc, through which one
 * process can write another's memory. The kernel forbids this for a process whose program cannot be read, so the main
 * process runs on such a copy of Node, which is read from `nodeDescriptor`.
 */
export function nestingArguments(bwrap: string, nodeDescriptor: string): string[] {
  return [
    coverKernelSettings(),
    ['--perms', '0111', '--file', nodeDescriptor, NESTING_NODE],
    bwrapArguments(bwrap),
  ].flat();
}
