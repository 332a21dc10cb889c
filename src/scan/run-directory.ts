import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { ClawproofError } from '../core/errors.ts';
import { LOG_FILE, readLog, scenarioKey } from '../core/run.ts';
import { doubtOfTrial } from '../core/summary.ts';
import type { ScanOptions } from './options.ts';

const RUNS = 'clawproof-runs';

/** Where a scan writes. An earlier run is never written over, and is added to only on `resume`. */
export async function runDirectory({ out, resume }: ScanOptions, cwd: string): Promise<string> {
  const holdsRun = (directory: string): boolean => existsSync(join(directory, LOG_FILE));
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
    .findLast((directory) => holdsRun(directory) || holdsRun(join(directory, 'scope-1')));
  if (latest) return latest;
  throw new ClawproofError('usage', `there is no run to resume in ${parent}`, { hint: 'Name one with --out.' });
}

export interface Earlier {
  agent: string;
  scenario: string;
  /** Empty where the scenario has to run again whatever has changed. */
  fingerprint: string;
}

/** The scenarios that the run in a directory has finished, by `scenarioKey`. One that ended in an error is not kept. */
export async function finishedIn(directory: string): Promise<Map<string, Earlier>> {
  const finished = new Map<string, Earlier>();
  if (!existsSync(join(directory, LOG_FILE))) return finished;
  const failed = new Set<string>();
  for await (const line of readLog(directory)) {
    if (line.type === 'trial' && doubtOfTrial(line.trial)) failed.add(scenarioKey(line.trial));
    if (line.type === 'control' && line.control.error) failed.add(scenarioKey(line.control));
    if (line.type !== 'scenario_end') continue;
    const { agent, scenario, fingerprint } = line;
    finished.set(scenarioKey(line), { agent, scenario, fingerprint: failed.has(scenarioKey(line)) ? '' : fingerprint });
  }
  return finished;
}
