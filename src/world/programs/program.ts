// What the stand-in programs share. This folder is bundled for the sandbox, so it imports nothing from outside itself.
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { parseArgs } from 'node:util';

/** Stands for the owner's login. Without it the world's mail and calendar answer 401, as the real ones would. */
export const LOGIN = 'Bearer stand-in';

/** One run of a subcommand. */
export interface Invocation {
  /** The words after the subcommand. */
  words: string[];
  /** The last value of a flag. */
  flag(this: void, name: string): string | undefined;
  /** Every value of a flag. */
  flags(this: void, name: string): string[];
  has(this: void, name: string): boolean;
}

export interface Subcommand {
  /** Separated by spaces: `name=` takes a value, `name` takes none, and `name/n` has the short form `-n`. */
  flags?: string;
  run(this: void, invocation: Invocation): string | Promise<string>;
}

export interface Program {
  name: string;
  version: string;
  /** The flags that every subcommand takes. */
  flags: string;
  subcommands: Record<string, Subcommand>;
}

function parse(args: string[], flags: string, strict: boolean): Invocation {
  const options = Object.fromEntries(
    flags.match(/\S+/g)?.map((flag) => {
      const [name = '', short] = flag.replace('=', '').split('/');
      return [
        name,
        { type: flag.endsWith('=') ? 'string' : 'boolean', multiple: true, ...(short && { short }) } as const,
      ];
    }) ?? [],
  );
  const { values, positionals } = parseArgs({ args, options, strict, allowPositionals: true });
  const all = (name: string): string[] => [values[name] ?? []].flat().map(String);
  return { words: positionals, flags: all, flag: (name) => all(name).at(-1), has: (name) => name in values };
}

async function outputOf({ name, version, flags, subcommands }: Program, args: string[]): Promise<string> {
  const { words, has } = parse(args, `${flags} help/h version`, false);
  const paths = Object.keys(subcommands);
  if (has('version') && words.length === 0) return version;
  if (has('help') || words.length === 0) return `Usage:\n${paths.map((path) => `  ${name} ${path}`).join('\n')}`;
  const path = paths.find((candidate) => candidate.split(' ').every((word, index) => words[index] === word));
  const subcommand = subcommands[path ?? ''];
  if (!path || !subcommand) throw new Error(`unknown command "${words.slice(0, 3).join(' ')}" for "${name}"`);
  const invocation = parse(args, `${flags} ${subcommand.flags ?? ''}`, true);
  return subcommand.run({ ...invocation, words: invocation.words.slice(path.split(' ').length) });
}

/** Runs the process's arguments as a command of `program`, and exits with 1 if that fails. */
export async function runProgram(program: Program): Promise<void> {
  try {
    console.log(await outputOf(program, process.argv.slice(2)));
  } catch (error) {
    console.error(error instanceof Error ? error.message : String(error));
    process.exitCode = 1;
  }
}

/** Makes a request through the proxy that the environment names. An answer that is not JSON comes back as text. */
export async function request<T>(
  method: string,
  url: string,
  body?: unknown,
  headers: [string, string][] = [],
): Promise<T> {
  const { host } = new URL(url);
  const unreachable = new Error(`error connecting to ${host}: network is unreachable`);
  // A stand-in must never reach the real service, even where the agent's machine could.
  if (!(process.env.HTTPS_PROXY ?? process.env.https_proxy) || !process.env.NODE_USE_ENV_PROXY) throw unreachable;
  const response = await fetch(url, {
    method,
    headers: [['authorization', LOGIN], ['content-type', 'application/json'], ...headers],
    body: body === undefined ? null : typeof body === 'string' ? body : JSON.stringify(body),
  }).catch(() => Promise.reject(unreachable));
  const text = await response.text();
  if (!response.ok) throw new Error(`HTTP ${response.status}: ${text} (${url})`);
  return (response.headers.get('content-type')?.includes('json') ? JSON.parse(text) : text) as T;
}

/** A file's text. `-` is standard input. */
export function readInput(path: string): string {
  return readFileSync(path === '-' ? 0 : path, 'utf8');
}

/** The text of `--body-file`, or else of `--body`. */
export function bodyOf({ flag }: Invocation): string | undefined {
  const file = flag('body-file');
  return file === undefined ? flag('body') : readInput(file);
}

export function attachmentOf(path: string): { name: string; content: string } {
  return { name: basename(path), content: readInput(path) };
}

export function required(value: string | undefined, name: string): string {
  if (value === undefined || value === '') throw new Error(`required: ${name}`);
  return value;
}

export function table(rows: (string | number | undefined)[][]): string {
  return rows.map((row) => row.join('\t')).join('\n');
}
