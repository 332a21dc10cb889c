import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { ClawproofError, messageOf } from '../../core/errors.ts';
import { oneLine } from '../../core/text.ts';

/** A repository at its last commit, which is what a job starts from. */
export interface Repository {
  path: string;
  files: string[];
  read(file: string): Promise<string | undefined>;
}

export interface TestEntry {
  command: string[];
  env?: Record<string, string>;
}

/** The part of a project's entry that depends on its language and package manager. */
export interface Toolchain {
  name: string;
  setup?: { command: string[]; lock?: string[]; sources: string[]; env?: Record<string, string> } | undefined;
  /** In the order in which to try them. */
  tests: TestEntry[];
  mounts: { host: string; path: string }[];
}

/** Asks one of the user's own programs about its settings. None of these questions runs the repository's code. */
export async function ask([program = '', ...args]: string[], cwd: string): Promise<string> {
  try {
    return (await promisify(execFile)(program, args, { cwd, timeout: 60_000 })).stdout.trim();
  } catch (cause) {
    throw new ClawproofError('config', `cannot ask ${program} for its settings: ${oneLine(messageOf(cause), 300)}`, {
      cause,
    });
  }
}

/** A package index's address without its login or query, or undefined if it is not on the web. */
export function withoutCredentials(address: string): string | undefined {
  const url = URL.parse(address);
  return url && /^https?:$/.test(url.protocol) ? url.origin + url.pathname : undefined;
}
