import { readFileSync, readdirSync } from 'node:fs';

/** The command lines of this machine's processes, in any namespace, that hold the text. */
export function processesNaming(text: string) {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      const command = readFileSync(`/proc/${Number(pid)}/cmdline`, 'utf8').replaceAll('\0', ' ');
      return command.includes(text) ? [command] : [];
    } catch {
      return [];
    }
  });
}

/** A process's state and parent, or nothing once it is gone. */
function statusOf(pid) {
  try {
    const [state, parent] = readFileSync(`/proc/${pid}/stat`, 'utf8')
      .replace(/^.*\) /s, '')
      .split(' ');
    return { state, parent: Number(parent) };
  } catch {
    return undefined;
  }
}

export function isRunning(pid) {
  return (statusOf(pid)?.state ?? 'Z') !== 'Z';
}

export function descendantsOf(ancestor) {
  const children = Map.groupBy(readdirSync('/proc').map(Number).filter(Boolean), (pid) => statusOf(pid)?.parent);
  const below = (pid) => (children.get(pid) ?? []).flatMap((child) => [child, ...below(child)]);
  return below(ancestor);
}
