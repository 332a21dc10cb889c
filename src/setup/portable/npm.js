import { existsSync, realpathSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { findOnPath, run } from './programs.js';

/**
 * The environment with a Node's directory first on `PATH`.
 * @param {string} node
 * @param {NodeJS.ProcessEnv} env
 * @returns {NodeJS.ProcessEnv}
 */
export function withNodeOnPath(node, env) {
  return { ...env, PATH: [dirname(node), env.PATH].filter(Boolean).join(delimiter) };
}

/**
 * Runs npm on a project under the running Node: under an older one, npm silently picks older packages.
 * @param {string[]} args
 * @param {import('./programs.js').RunOptions & { cwd: string }} options
 */
export function npm(args, { env = process.env, onLine, ...options }) {
  const found = findOnPath('npm', env)[0] ?? join(dirname(process.execPath), 'npm');
  if (!existsSync(found)) throw new Error('npm is not on PATH');
  // A version manager's shim is no script, and chooses its own Node.
  const script = realpathSync(found);
  const program = script.endsWith('.js') ? [process.execPath, script] : [found];
  // `npm install --global` and `npm pack --dry-run` pass their flags down to scripts as variables.
  const here = ['--prefix', options.cwd, '--global=false', '--location=project', '--dry-run=false'];
  let fetched = 0;
  return run([...program, ...args, ...here, '--no-audit', '--no-fund', '--loglevel=http'], {
    ...options,
    env: withNodeOnPath(process.execPath, env),
    // At this level npm prints a line for each request.
    onLine: (line) => line.startsWith('npm http') && onLine?.(`${++fetched} files fetched`),
  });
}
