import { execFile } from 'node:child_process';
import { devNull } from 'node:os';
import { ClawproofError } from '../../core/errors.ts';
import { oneLine } from '../../core/text.ts';

const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
const TIMEOUT_MS = 10 * 60 * 1000;

/** Settings on the command line outrank a repository's own. */
const HARDENING = [
  `core.hooksPath=${devNull}`,
  `core.attributesFile=${devNull}`,
  `core.excludesFile=${devNull}`,
  'core.fsmonitor=false',
  'gc.auto=0',
  'maintenance.auto=false',
].flatMap((setting) => ['-c', setting]);

/** No configuration but the repository's, no translations, and no transport, which a partial clone would start. */
const ISOLATED = {
  LC_ALL: 'C',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_CONFIG_GLOBAL: devNull,
  GIT_ATTR_NOSYSTEM: '1',
  GIT_NO_REPLACE_OBJECTS: '1',
  GIT_NO_LAZY_FETCH: '1',
  GIT_ALLOW_PROTOCOL: '',
};

export interface GitOptions {
  cwd: string;
  env?: Record<string, string> | undefined;
  input?: string | Buffer | undefined;
  /** Exit statuses besides 0 that are answers and not faults. */
  accept?: number[] | undefined;
  /** Talks to a remote with the user's own Git settings and credentials. Only for a repository that we made. */
  asUser?: boolean | undefined;
  signal?: AbortSignal | undefined;
}

/** The user's environment, without the variables that would point Git at another repository. */
function userEnvironment(): NodeJS.ProcessEnv {
  const local = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|.*OBJECT_DIRECTOR(Y|IES))$/;
  const inherited = Object.entries(process.env).filter(([name]) => !local.test(name));
  return { ...Object.fromEntries(inherited), GIT_TERMINAL_PROMPT: '0' };
}

/** Runs Git with no shell, and returns its output. */
export function git(args: string[], { cwd, input, accept, asUser, signal, ...options }: GitOptions): Promise<Buffer> {
  const env = { ...(asUser ? userEnvironment() : { PATH: process.env.PATH, ...ISOLATED }), ...options.env };
  const limits = { maxBuffer: MAX_OUTPUT_BYTES, timeout: TIMEOUT_MS, encoding: 'buffer' as const };
  return new Promise((resolve, reject) => {
    const child = execFile('git', [...HARDENING, ...args], { cwd, env, signal, ...limits }, (cause, output, errors) => {
      if (!cause || accept?.includes(Number(cause.code))) return resolve(output);
      if (cause.code === 'ENOENT') return reject(new ClawproofError('setup', 'jobs need git on the PATH', { cause }));
      const why = oneLine(errors.toString() || cause.message, 500);
      reject(new ClawproofError('target', `git ${args[0]} failed: ${why}`, { cause }));
    });
    // Git may exit without reading, and its status then says why.
    child.stdin?.on('error', () => {}).end(input);
  });
}

export async function gitText(args: string[], options: GitOptions): Promise<string> {
  return (await git(args, options)).toString().trimEnd();
}

/** The records of a command that was given `-z`. */
export function records(output: Buffer): string[] {
  return output.toString().split('\0').slice(0, -1);
}
