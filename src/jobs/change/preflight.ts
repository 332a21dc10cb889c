import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { ClawproofError } from '../../core/errors.ts';
import { outputOf } from '../../sandbox/output.ts';
import { type Check, checkProject } from '../check/check.ts';
import type { Onward } from '../job.ts';
import { Halted, type Run } from '../run.ts';
import { MAX_ARTIFACT_BYTES, putArtifactOnce } from '../store/artifacts.ts';
import { checkKey, keepCheck, readCheck } from '../store/checks.ts';
import { checkOut, PROJECT } from '../workspace/checkout.ts';
import { install, SetupFailed } from '../workspace/setup.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { askToInstall } from './dependencies.ts';
import type { Workshop } from './workshop.ts';

async function checkFiles({ integration }: Workspace, onward: Onward | undefined): Promise<void> {
  let bytes = 0;
  for (const [path, { size }] of await integration.inventory(integration.base)) {
    if (path.includes('\ufffd')) {
      throw new Halted({ state: 'failed', reason: `the file name ${JSON.stringify(path)} is not UTF-8` });
    }
    bytes += size;
  }
  if (onward === 'deploy' && bytes > MAX_ARTIFACT_BYTES) {
    throw new Halted({ state: 'failed', reason: "the repository's files are over the 32 MiB that a preview can hold" });
  }
}

/** A program in the checkout may be one that the change adds, and the commonest are not worth starting a sandbox for. */
function needsLookup(program: string): boolean {
  if (program.includes('/')) return posix.isAbsolute(program) && !program.startsWith(`${PROJECT}/`);
  return program !== 'node' && !existsSync(join('/usr/bin', program));
}

async function checkTestProgram(workspace: Workspace): Promise<void> {
  const { policy, runtime, integration, signal } = workspace;
  const { command: [program] = [], env = {} } = policy.test ?? {};
  if (program === undefined || !needsLookup(program)) return;
  await using checkout = await checkOut(workspace, { name: 'validation', tree: integration.base, writable: false });
  const command = ['/bin/sh', '-c', 'command -v "$0" || true', program];
  if (await outputOf(runtime, { command, env, cwd: PROJECT, mounts: checkout.mounts }, signal)) return;
  const advice = program.includes(' ')
    ? 'write test.command as a list of words, such as [npm, test],'
    : 'add its directory to mounts and to test.env.PATH';
  const reason = `the sandbox has no test program "${program}": ${advice} in projects.yaml, and submit the request again`;
  throw new Halted({ state: 'failed', reason });
}

/** The check that is kept for the job's commit and policy, or else a new one. */
async function checkOf(workspace: Workspace, run: Run): Promise<Check> {
  const key = await checkKey(workspace.integration.base, workspace.policy);
  const kept = await readCheck(run.store, key);
  const { check, log } = kept ? { check: kept, log: undefined } : await checkProject(workspace);
  await run.write(async (held) => {
    const { tx, job, actor } = held;
    if (!kept) await keepCheck(tx, key, check);
    if (log !== undefined) await putArtifactOnce(held, 'check.log', log);
    if (!job.checkpoint)
      await tx.log({ type: 'checked', actor, job, detail: { verdict: check.verdict, kept: !!kept } });
  });
  return check;
}

async function prepare(bare: Workspace, run: Run, onward: Onward | undefined): Promise<Workshop> {
  const isNew = !run.job.checkpoint;
  if (isNew) await checkFiles(bare, onward);
  const { base } = bare.integration;
  // A follow-up's base may have dependencies that a model chose and that nobody has yet agreed to install.
  const gate = (): Promise<void> => askToInstall({ ...bare, run }, bare.policy.follows?.start ?? base, base);
  const workspace = { ...bare, installed: await install(bare, base, gate) };
  if (isNew) await checkTestProgram(workspace);
  const check = await checkOf(workspace, run);
  if (check.verdict === 'broken') throw new ClawproofError('config', check.reason ?? '');
  if (check.verdict !== 'miswired') return { ...workspace, run, check };
  if (isNew) throw new Halted({ state: 'unverified', reason: `no change was made, since ${check.reason}` });
  return { ...workspace, run, check: { ...check, verdict: 'blind' } };
}

/**
 * Sets the project up and checks it, before a model is paid. A mistake in the settings fails a new job, since they are
 * fixed at submission. A job that has begun is only interrupted: its settings worked before.
 */
export async function preflight(workspace: Workspace, run: Run, onward: Onward | undefined): Promise<Workshop> {
  try {
    return await prepare(workspace, run, onward);
  } catch (error) {
    if (error instanceof SetupFailed) await run.write((held) => putArtifactOnce(held, 'setup.log', error.log));
    const isMistake =
      error instanceof SetupFailed ? !error.sourceDown : error instanceof ClawproofError && error.code === 'config';
    if (!isMistake || run.job.checkpoint) throw error;
    throw new Halted({ state: 'failed', reason: `the project is not ready: ${(error as Error).message}` });
  }
}
