import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { PACKAGE_ROOT } from '../../src/core/package.ts';

/** Runs the real executable to its end. */
export async function clawproof(args, { cwd, env } = {}) {
  const options = { cwd, env: { ...process.env, NO_COLOR: '1', ...env }, stdio: ['ignore', 'pipe', 'pipe'] };
  const child = spawn(process.execPath, [join(PACKAGE_ROOT, 'bin/clawproof.js'), ...args], options);
  onTestFinished(() => void child.kill());
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'exit')]);
  return { status, stdout, stderr };
}
