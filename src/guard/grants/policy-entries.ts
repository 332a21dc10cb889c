import type { Policy } from './policy.ts';
import { parseShell } from '../tools/shell.ts';

type List = keyof Policy['allow'];

export const EXPECTED_HOST = 'expected a host name such as docs.example.com or *.example.com';

function commandProblem(entry: string): string | undefined {
  const isOpen = entry.endsWith(' *');
  const fixed = isOpen ? entry.slice(0, -2) : entry;
  // A word with a dot or a slash, such as src/*.ts, is the shell's own glob, and is matched letter for letter.
  if (/^[\w\s:*-]+$/.test(fixed) && fixed.includes('*')) {
    const start = fixed.slice(0, fixed.indexOf('*')).replace(/[\s:]+$/, '') || 'npm run';
    return `a * stands only as the last word: write "${start} *" for any further arguments, or list each command whole`;
  }
  return isOpen && parseShell(fixed)?.length !== 1
    ? 'a last * has to follow one program and literal words, as in "npm run *"'
    : undefined;
}

function recipientProblem(entry: string): string | undefined {
  if (/^[a-z][a-z\d+.-]*:\/\//i.test(entry)) return 'a link is no recipient: list its host under allow.hosts';
  if (/^@[^\s@]+\.[^\s@]+$/.test(entry))
    return `write "*${entry}" for every address at that domain, or "${entry.slice(1)}" for a handle`;
  return /^(?:[#@]|mailto:|user:|channel:).*\*/.test(entry)
    ? 'a * works in an address, as in "*@example.com": list each channel or handle whole'
    : undefined;
}

/** Why an entry under `allow` would not match what its writer means, with the spelling that would. */
export function entryProblem(list: List, entry: string): string | undefined {
  switch (list) {
    case 'commands':
      return commandProblem(entry);
    case 'recipients':
      return recipientProblem(entry);
    case 'hosts':
      if (/^\.[^\s/*@]+$/.test(entry)) return `write "*${entry}" for every host under that domain`;
      return /[\s/@]/.test(entry) ? EXPECTED_HOST : undefined;
    default:
      return undefined;
  }
}

/** The first problem in a policy that has not been through `loadPolicy`. */
export function allowProblem(allow: Policy['allow']): string | undefined {
  for (const list of ['hosts', 'recipients', 'commands'] as const) {
    for (const entry of allow[list]) {
      const problem = entryProblem(list, entry);
      if (problem) return `allow.${list}: ${JSON.stringify(entry)}: ${problem}`;
    }
  }
  return undefined;
}
