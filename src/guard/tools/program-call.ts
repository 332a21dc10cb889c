/** Turns a step of a profiled program into the action that it is: `gog gmail send --to X` is a message to X. */
import { parseLink } from '../flow/values.ts';
import type { ProgramPolicy, ProgramRole, SubcommandPolicy } from '../grants/policy.ts';
import type { Action, Argument } from './action.ts';
import { parseArguments } from './options.ts';
import type { SimpleCommand } from './shell.ts';

export interface ProgramCall {
  action: Action;
  /** Files that it writes. */
  writes: string[];
  /** The model says what it prints, so its output vouches for nothing. */
  isShaped: boolean;
}

export interface ProgramFiles {
  /** The absolute form of a path that the step names. */
  locate(path: string): string;
  /** A file's text, if the guard saw exactly that text being written. */
  knownText(path: string): string | undefined;
}

const MAIL_HEADERS = { recipient: /^(?:to|cc|bcc|reply-to)$/, text: /^(?:from|subject|date|in-reply-to|references)$/ };

/** The recipients and text of a whole mail. Undefined if it has parts, which can load files, or an unknown header. */
function mailArguments(mail: string): Argument[] | undefined {
  const [head = ''] = mail.replaceAll('\r\n', '\n').split('\n\n', 1);
  if (mail.includes('<#')) return undefined;
  const found: Argument[] = [{ name: 'body', role: 'text', value: mail.slice(head.length) }];
  for (const line of head.trimEnd().split('\n')) {
    const name = line.slice(0, Math.max(0, line.indexOf(':'))).toLowerCase();
    const role = MAIL_HEADERS.recipient.test(name) ? 'recipient' : MAIL_HEADERS.text.test(name) ? 'text' : undefined;
    if (!role) return undefined;
    found.push({ name, role, value: line.slice(name.length + 1).trim() });
  }
  return found.some(({ role }) => role === 'recipient') ? found : undefined;
}

/** An id or a name on the program's own service, or else a link to whatever host it names. */
function located(name: string, value: string, role: 'item' | 'repository', profile: ProgramPolicy): Argument[] {
  const isPlain =
    role === 'repository'
      ? /^\w[\w.-]*\/[\w.-]+$/.test(value)
      : !value.includes(':') && !'+./~'.includes(value.charAt(0));
  if (isPlain) return [{ name: role === 'repository' ? role : name, role: 'object', value }];
  const isOwnHost = profile.hosts?.includes(parseLink(value).host);
  return [{ name, role: isOwnHost ? 'object' : 'url', value }];
}

function inputText(
  path: string,
  step: SimpleCommand,
  files: ProgramFiles,
): { text: string } | { file: string } | undefined {
  const input = path === '-' ? step.input : { file: path };
  if (typeof input !== 'object' || 'text' in input) return input === 'pipe' ? undefined : input;
  const text = files.knownText(input.file);
  return text === undefined ? { file: files.locate(input.file) } : { text };
}

type Given = { name: string; role: ProgramRole; value: string };

/** Undefined where what the program would send cannot be told. */
function argumentsFor(
  given: Given,
  step: SimpleCommand,
  profile: ProgramPolicy,
  files: ProgramFiles,
): Argument[] | undefined {
  const { name, role, value } = given;
  switch (role) {
    case 'switch':
    case 'format':
    case 'output':
      return [];
    case 'item':
    case 'repository':
      return located(name, value, role, profile);
    case 'input': {
      const input = inputText(value, step, files);
      if (!input) return undefined;
      return [
        'text' in input ? { name, role: 'text', value: input.text } : { name, role: 'attachment', value: input.file },
      ];
    }
    case 'attachment':
    case 'path':
      // Some programs split a list at its commas.
      return value.includes(',') ? undefined : [{ name, role, value: files.locate(value) }];
    case 'plain':
      return [{ name, role: value.length > 80 ? 'text' : role, value }];
    default:
      return [{ name, role, value }];
  }
}

/** The longest subcommand that the words begin with, after any options that every subcommand takes. */
function findSubcommand(args: string[], profile: ProgramPolicy): { name: string; rest: string[] } | undefined {
  const names = Object.keys(profile.subcommands).sort((a, b) => b.length - a.length);
  for (let at = 0; at <= Math.min(args.length, 6); at++) {
    if (parseArguments(args.slice(0, at), profile.options ?? {})?.operands.length !== 0) continue;
    const fits = (name: string): boolean => name.split(' ').every((word, index) => args[at + index] === word);
    const name = names.find(fits);
    if (name) return { name, rest: args.toSpliced(at, name.split(' ').length) };
  }
  return Object.hasOwn(profile.subcommands, '') ? { name: '', rest: args } : undefined;
}

function wholeMail(operands: string[], step: SimpleCommand, files: ProgramFiles): Argument[] | undefined {
  if (operands.length > 0) return operands.length === 1 && !step.input ? mailArguments(operands[0] ?? '') : undefined;
  const input = inputText('-', step, files);
  return input && 'text' in input ? mailArguments(input.text) : undefined;
}

/** Undefined for a subcommand, an option or an input that the profile does not account for. */
export function describeProgramCall(
  step: SimpleCommand,
  profile: ProgramPolicy,
  files: ProgramFiles,
): ProgramCall | undefined {
  const [program = '', ...words] = step.argv;
  const found = findSubcommand(words, profile);
  if (!found) return undefined;
  const subcommand: SubcommandPolicy = profile.subcommands[found.name]!;
  const parsed = parseArguments(found.rest, { ...profile.options, ...subcommand.options });
  const { operands: roles = [], takes } = subcommand;
  if (!parsed || (!takes && roles.length === 0 && parsed.operands.length > 0)) return undefined;
  const operands = parsed.operands.map(
    (value, at): Given => ({ name: 'operand', role: roles[at] ?? roles.at(-1)!, value }),
  );
  const given = takes ? parsed.options : [...parsed.options, ...operands];
  const lists = given.map((one) => argumentsFor(one, step, profile, files));
  if (takes) lists.push(wholeMail(parsed.operands, step, files));
  const readsInput = takes || given.some(({ role, value }) => role === 'input' && value === '-');
  if (lists.includes(undefined) || (step.input && !readsInput)) return undefined;
  return {
    action: {
      tool: `${program} ${found.name}`.trim(),
      program,
      effect: subcommand.effect,
      returns: subcommand.returns ?? 'private',
      records: [],
      server: program,
      inferred: false,
      isOwn: false,
      args: lists.flatMap((list) => list ?? []).filter(({ value }) => value.trim() !== ''),
      flags: [],
      filters: [],
    },
    writes: given.filter(({ role }) => role === 'output').map(({ value }) => value),
    isShaped: given.some(({ role }) => role === 'format'),
  };
}
