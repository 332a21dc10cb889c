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
