/** `jobs check`: the check of a project as it stands in the registry, outside any job. */
import { mkdir, mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { ClawproofError } from '../../core/errors.ts';
import { admit } from '../admission.ts';
import type { Engine } from '../engine.ts';
import { missingForChange, type Policy } from '../policy.ts';
import { isRefusal } from '../refusal.ts';
import { removeTree } from '../scratch.ts';
import { checkKey, keepCheck } from '../store/checks.ts';
import { install, SetupFailed } from '../workspace/setup.ts';
import { openWorkspace } from '../workspace/workspace.ts';
import { type Check, checkProject, stopped } from './check.ts';

export interface CheckReport extends Check {
  project: string;
  base: string;
  ok: boolean;
  /** The end of the output of the set-up, if it failed, or else of the tests. */
  log?: string | undefined;
  /** What else a job needs from the owner. */
  missing?: string | undefined;
}

async function checkInScratch(
  engine: Engine,
  options: { policy: Policy; base: string; signal: AbortSignal },
): ReturnType<typeof checkProject> {
  await mkdir(engine.scratch, { recursive: true, mode: 0o700 });
  const directory = await mkdtemp(join(engine.scratch, 'check-'));
  try {
    const workspace = await openWorkspace({ ...options, directory, cache: engine.setups });
    return await checkProject({ ...workspace, installed: await install(workspace, options.base) });
  } catch (error) {
    if (error instanceof SetupFailed) return { check: stopped('broken', error.message), log: error.log };
    if (error instanceof ClawproofError && error.code === 'config') return { check: stopped('broken', error.message) };
    throw error;
  } finally {
    await removeTree(directory);
  }
}

/** Always runs the tests, and leaves its result for the workers. */
export async function runCheck(engine: Engine, project: string, signal: AbortSignal): Promise<CheckReport> {
  const admitted = await admit(engine.registry, { kind: 'change', project, text: 'check' });
  if (isRefusal(admitted)) throw new ClawproofError('usage', admitted.message, { hint: admitted.hint });
  const { policy, base = '' } = admitted;
  const { check, log } = await checkInScratch(engine, { policy, base, signal });
  const key = await checkKey(base, policy);
  await engine.store.write((tx) => keepCheck(tx, key, check));
  return { project, base, ok: check.verdict === 'passed', ...check, log, missing: missingForChange(policy) };
}
