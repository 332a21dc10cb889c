import { startsWithScheme } from '../flow/values.ts';
import type { Policy } from './policy.ts';
import { parseShell } from '../tools/shell.ts';

/** The lists under `allow`, and `steering`. */
export type List = keyof Policy['allow'] | 'steering';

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
  if (startsWithScheme(entry)) return 'a link is no recipient: list its host under allow.hosts';
  if (/^@[^\s@]+\.[^\s@]+$/.test(entry))
    return `write "*${entry}" for every address at that domain, or "${entry.slice(1)}" for a handle`;
  return /^(?:[#@]|mailto:|user:|channel:).*\*/.test(entry)
    ? 'a * works in an address, as in "*@example.com": list each channel or handle whole'
    : undefined;
}

/** Characters that look like something else, or like nothing. The joiners of emoji and of some scripts are part of names. */
const UNSEEN = /(?![ \u200c\u200d])[\p{Cc}\p{Cf}\p{Z}]/u;
const SEVERAL = 'it reads as several paths: list each one by itself, or write ? for the character between them';
const LEADING_QUOTE = /^!?["'`“”„‟‘’‚‛«»‹›＂＇]/;

/** What a word processor, a chat or a slip leaves in a name, so that it matches nothing. */
function typingProblem(entry: string): string | undefined {
  if (LEADING_QUOTE.test(entry) || /[“”„‟‘’»＂＇]$/.test(entry)) {
    return 'its quotation marks would be taken as part of it: put one pair of straight ones round it, as in "!src/keys"';
  }
  const unseen = UNSEEN.exec(entry)?.[0].codePointAt(0);
  if (unseen !== undefined) {
    return `it holds the invisible character U+${unseen.toString(16).toUpperCase().padStart(4, '0')}: type it again`;
  }
  return entry === entry.trim() ? undefined : `it begins or ends with a space: write "${entry.trim()}"`;
}

function pathProblem(list: List, entry: string): string | undefined {
  const mark = entry.startsWith('!') ? '!' : '';
  const path = entry.slice(mark.length);
  const write = (right: string): string => `write "${mark}${right}"`;
  if (path === '') return 'a ! has to be followed by the files to leave out, as in "!src/keys"';
  if (/^[！ǃ¡]|[＊∗／]/.test(entry))
    return 'it holds a look-alike of !, * or /: type it again with the plain character';
  if (/^[ !]/.test(path)) return `the path has to follow one ! directly: ${write(path.replace(/^[ !]+/, ''))}`;
  // A backslash before a bracket and the like is the glob's own escape.
  if (/\\(?![[\](){}!+@?])/.test(path)) return `folders are separated by /: ${write(path.replace(/\\+/g, '/'))}`;
  if (/[ ,;]!/.test(path)) return SEVERAL;
  return mark || list === 'steering' ? protectionProblem(path) : undefined;
}

/** An exception or a steering file that matches nothing is a protection lost, which nobody would notice. */
function protectionProblem(path: string): string | undefined {
  if (/^(?:\$\{?[A-Z_]+\}?|%\w+%)(?:\/|$)/.test(path))
    return 'variables are not expanded: write the path out, or use ~';
  if (/^(?:file:|[a-z]:\/)/i.test(path)) return 'expected a path in the workspace, or one that begins with / or ~/';
  if (/\/\/|\/\.(?:\/|$)|(?:^|\/)\.\.(?:\/|$)/.test(path)) {
    return 'files are compared by their plain path: write it without //, /. and .., from / if it lies outside the workspace';
  }
  if (/[,;] | \/|\/ /.test(path)) return SEVERAL;
  const count = (bracket: string): number => path.replace(/\\./g, '').split(bracket).length;
  return count('{') === count('}') ? undefined : 'its braces do not pair up: a glob with a comma in it needs quotes';
}

/** Why an entry would not match what its writer means, with the spelling that would. */
export function entryProblem(list: List, entry: string): string | undefined {
  if (list === 'commands') return /^[“„‘«]/.test(entry) ? typingProblem(entry) : commandProblem(entry);
  const mistyped = typingProblem(entry);
  if (mistyped) return mistyped;
  if (list === 'writes' || list === 'publicFiles' || list === 'steering') return pathProblem(list, entry);
  if (entry.startsWith('!') && list !== 'recipients') return 'only a list of files can have an exception';
  switch (list) {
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
export function policyProblem({ allow, steering }: Policy): string | undefined {
  for (const [list, entries] of Object.entries({ ...allow, steering })) {
    for (const entry of entries) {
      const problem = entryProblem(list as List, entry);
      if (problem) return `${list === 'steering' ? '' : 'allow.'}${list}: ${JSON.stringify(entry)}: ${problem}`;
    }
  }
  return undefined;
}
