import { spawn } from 'node:child_process';
import { accessSync, constants, statSync } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';

const OUTPUT_LIMIT = 16_384;

/** Kills the command's process group when its input closes, which happens however this process ends. */
const TETHER = 'exec 3<&0; (read _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-';

/**
 * Every executable of that name on `PATH`, in order. Relative entries are ignored.
 * @param {string} name
 * @param {NodeJS.ProcessEnv} env
 */
export function findOnPath(name, env = process.env) {
  const directories = new Set((env.PATH ?? '').split(delimiter).filter((directory) => isAbsolute(directory)));
  return [...directories].map((directory) => join(directory, name)).filter(isExecutable);
}

/** @param {string} path */
function isExecutable(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/**
 * @typedef {object} RunOptions
 * @property {AbortSignal | undefined} [signal]
 * @property {NodeJS.ProcessEnv | undefined} [env]
 * @property {string | undefined} [cwd]
 * @property {((line: string) => void) | undefined} [onLine] Hears both output streams.
 */

/**
 * Runs a program that cannot outlive this process. Resolves to the end of its standard output, and rejects with the
 * end of what it printed if it fails.
 * @param {string[]} command
 * @param {RunOptions} [options]
 * @returns {Promise<string>}
 */
export async function run(command, { signal, env, cwd, onLine } = {}) {
  signal?.throwIfAborted();
  const child = spawn('/bin/sh', ['-c', TETHER, 'sh', ...command], { env, cwd, detached: true });
  const stop = () => child.stdin.destroy();
  signal?.addEventListener('abort', stop);
  const printed = { stdout: '', stderr: '' };
  for (const stream of /** @type {const} */ (['stdout', 'stderr'])) {
    child[stream].setEncoding('utf8').on('data', (/** @type {string} */ text) => {
      printed[stream] = (printed[stream] + text).slice(-OUTPUT_LIMIT);
      for (const line of text.split(/[\r\n]+/)) if (line.trim()) onLine?.(line.trim());
    });
  }
  /** @type {number | null} */
  const code = await new Promise((resolve, reject) => child.on('error', reject).on('close', resolve)).finally(() =>
    signal?.removeEventListener('abort', stop),
  );
  signal?.throwIfAborted();
  if (code === 0) return printed.stdout;
  const lastLines = (printed.stderr.trim() || printed.stdout.trim()).split('\n').slice(-8).join('\n');
  throw new Error(lastLines || `${command[0]} ended with ${code ?? child.signalCode}`);
}
