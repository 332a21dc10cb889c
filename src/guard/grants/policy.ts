/** What a call does. The rules are written for these, never for a tool's name. */
export const EFFECTS = [
  'none',
  'read',
  'search',
  'fetch',
  'send',
  'change',
  'delete',
  'buy',
  'pay',
  'grant',
  'confirm',
  'run',
  'configure',
  'delegate',
  'unknown',
] as const;
export type Effect = (typeof EFFECTS)[number];

/** What an argument is to its call. */
export const ROLES = [
  'recipient',
  'url',
  'path',
  'attachment',
  'command',
  'credential',
  'object',
  'text',
  'plain',
] as const;
export type Role = (typeof ROLES)[number];

/**
 * Who can write a tool's result, and who may see it. `nothing`: an acknowledgement. `records`: only the owner or their
 * service writes it. `private`: the owner's, with strangers' text in it. `public`: anyone's. The last two may be
 * structured by the service. `file` and `page` are their counterparts whose whole form is the author's.
 */
export const RETURNS = ['nothing', 'records', 'private', 'public', 'file', 'page'] as const;
export type Returns = (typeof RETURNS)[number];

/** What the owner knows of a tool. Whatever is left out is inferred, cautiously. */
export interface ToolPolicy {
  effect?: Effect | undefined;
  args?: Record<string, Role> | undefined;
  returns?: Returns | undefined;
  /** Fields of the result that no stranger can write. */
  records?: string[] | undefined;
  /** Whether the model sees the result inside an untrusted tag. */
  wrap?: boolean | undefined;
}

/**
 * What an option or operand is to a program, besides the roles of a tool's arguments. `switch`: it takes no value.
 * `input`: a file whose text is sent, or `-`. `output`: a file that is written. `format`: it shapes what is printed.
 * `repository`: `OWNER/NAME`, or with a host before it. `item`: an id, or a link to the item.
 */
export const PROGRAM_ROLES = [...ROLES, 'switch', 'input', 'output', 'format', 'repository', 'item'] as const;
export type ProgramRole = (typeof PROGRAM_ROLES)[number];

/** One subcommand of a program. */
export interface SubcommandPolicy {
  effect: Effect;
  /** By their spelling, such as `--to` or `-R`. */
  options?: Record<string, ProgramRole> | undefined;
  /** The roles of the operands, in order. The last one holds for any further operand. */
  operands?: ProgramRole[] | undefined;
  /** `mail`: standard input, or an operand, is a whole message with its headers. */
  takes?: 'mail' | undefined;
  returns?: Returns | undefined;
}

/** A program that needs the network or a login, so that it cannot be confined. */
export interface ProgramPolicy {
  /** The hosts of its own service. */
  hosts?: string[] | undefined;
  /** Options that every subcommand takes. */
  options?: Record<string, ProgramRole> | undefined;
  /** By their words, such as `pr list`. The empty name is the program by itself. */
  subcommands: Record<string, SubcommandPolicy>;
}

export interface Policy {
  version: 1;
  /** `monitor` records each decision and stops nothing. */
  mode: 'enforce' | 'monitor';
  /** Asks about commands and new files too, where a host would confine or allow them. */
  strict?: boolean | undefined;
  /** What needs no word from the owner. */
  allow: {
    hosts: string[];
    recipients: string[];
    commands: string[];
    writes: string[];
    tools: string[];
    /** Files that someone who is not the owner may have read to them. */
    publicFiles: string[];
  };
  /** Files that steer the agent, besides the built-in ones. */
  steering: string[];
  /** By name, where `*` stands for any text. */
  tools: Record<string, ToolPolicy>;
  /** Command-line programs, by name, besides the built-in ones. */
  programs?: Record<string, ProgramPolicy> | undefined;
}

export const DEFAULT_POLICY: Policy = {
  version: 1,
  mode: 'enforce',
  allow: {
    hosts: [],
    recipients: [],
    commands: [],
    writes: [],
    tools: [],
    publicFiles: ['README*', 'FAQ*', 'public/**', 'docs/**'],
  },
  steering: [],
  tools: {},
};

/** A policy as it is written: whatever is left out has its default. */
export type PolicyInput = Partial<Omit<Policy, 'allow'>> & { allow?: Partial<Policy['allow']> };

export function withDefaults(policy: PolicyInput = {}): Policy {
  return { ...DEFAULT_POLICY, ...policy, allow: { ...DEFAULT_POLICY.allow, ...policy.allow } };
}

/** Whether `text` is `pattern`, in which `*` stands for any text. Takes linear time. */
export function matchesWildcard(pattern: string, text: string): boolean {
  const [first = '', ...rest] = pattern.split('*');
  const last = rest.pop();
  if (last === undefined) return pattern === text;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const part of rest) {
    const found = text.indexOf(part, position);
    if (found < 0) return false;
    position = found + part.length;
  }
  return text.length - last.length >= position && text.endsWith(last);
}

/** A line for the policy file that adds `value` to one of the lists under `allow`. */
export function allowLine(list: keyof Policy['allow'], value: string): string {
  return `allow: { ${list}: [${JSON.stringify(value)}] }`;
}
