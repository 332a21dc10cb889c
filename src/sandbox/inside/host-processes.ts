import { execFileSync } from 'node:child_process';
import { COMMAND_LIMIT, type ProcessEntry } from './messages.ts';

const ROW = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(\d+)\s+([^Z\s])\S*\s+(.*)$/gm;

/** `ps` rather than /proc, which macOS lacks. With `e` it prints each environment after the command. */
function table(flags: 'axww' | 'axeww'): (ProcessEntry & { group: number })[] {
  const columns = ['pid', 'ppid', 'pgid', 'rss', 'stat', 'command'].flatMap((name) => ['-o', `${name}=`]);
  const text = execFileSync('ps', [flags, ...columns], { encoding: 'utf8', maxBuffer: 256 * 1024 * 1024 });
  return [...text.matchAll(ROW)].map(([, pid, parent, group, rss, , command = '']) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    rssBytes: Number(rss) * 1024,
    command,
  }));
}

/** Without a namespace: the processes in the command's group or with its marker in their environment, and their offspring. */
export function markedProcesses(marker: string, group: number | undefined): ProcessEntry[] {
  const marked = table('axeww').filter((row) => row.group === group || row.command.includes(marker));
  const rows = table('axww');
  const ours = new Set(marked.map(({ pid }) => pid));
  for (const pid of ours) for (const row of rows) if (row.parent === pid) ours.add(row.pid);
  return rows
    .filter(({ pid }) => ours.has(pid))
    .map(({ pid, parent, rssBytes, command }) => ({ pid, parent, rssBytes, command: command.slice(0, COMMAND_LIMIT) }));
}
