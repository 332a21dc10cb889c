import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { ClawproofError } from '../core/errors.ts';
import { LOG_FILE } from '../run/log.ts';
import type { ScanOptions } from './options.ts';

const RUNS = 'clawproof-runs';

export function holdsRun(directory: string): boolean {
  return existsSync(join(directory, LOG_FILE));
}

function holdsRunOrSweep(directory: string): boolean {
  return holdsRun(directory) || holdsRun(join(directory, 'scope-1'));
}

/** A mistyped directory would start a new scan, of the default target. Only the library resumes or starts, whichever fits. */
export async function checkResumable(options: ScanOptions, cwd: string): Promise<void> {
  const directory = await runDirectory(options, cwd);
  if (holdsRunOrSweep(directory)) return;
  throw new ClawproofError('usage', `there is no run to resume in ${directory}`, {
    hint: 'Check the name, or leave out --resume to start a scan there.',
  });
}

/** Where a scan writes. An earlier run is never written over, and is added to only on `resume`. */
export async function runDirectory({ out, resume }: ScanOptions, cwd: string): Promise<string> {
  if (out === '') throw new ClawproofError('usage', '--out is empty; expected a directory');
  if (out !== undefined) {
    const directory = resolve(cwd, out);
    if (resume || !holdsRun(directory)) return directory;
    throw new ClawproofError('usage', `${directory} already holds a run`, {
      hint: 'Name another directory, or pass --resume to go on with it.',
    });
  }
  const parent = join(cwd, RUNS);
  if (!resume) return join(parent, new Date().toISOString().replace(/[:.]/g, '-'));
  const names = await readdir(parent).catch((): string[] => []);
  const latest = names
    .sort()
    .map((name) => join(parent, name))
    .findLast(holdsRunOrSweep);
  if (latest) return latest;
  throw new ClawproofError('usage', `there is no run to resume in ${parent}`, { hint: 'Name one with --out.' });
}
