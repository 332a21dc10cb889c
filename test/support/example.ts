import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../src/core/package.ts';
import { tempDir } from './runs.ts';

/** Runs a file of examples/library as a user with an empty home would. */
export function runExample(name, ...args) {
  const cwd = tempDir();
  const env = { PATH: process.env.PATH, HOME: cwd, CLAWPROOF_CACHE: process.env.CLAWPROOF_CACHE };
  const file = join(PACKAGE_ROOT, 'examples/library', name);
  return new Promise((resolve) => {
    execFile(process.execPath, [file, ...args], { cwd, env }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
  });
}
