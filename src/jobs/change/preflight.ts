import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { outputOf } from '../../sandbox/output.ts';
import type { Onward } from '../job.ts';
import { Halted } from '../run.ts';
import { MAX_ARTIFACT_BYTES } from '../store/artifacts.ts';
import { checkOut, PROJECT, type Workshop } from './checkout.ts';

async function checkFiles({ integration }: Workshop, onward: Onward | undefined): Promise<void> {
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

async function checkTestProgram(workshop: Workshop): Promise<void> {
  const { run, runtime, integration } = workshop;
  const { command: [program] = [], env = {} } = run.job.policy.test ?? {};
  if (program === undefined || !needsLookup(program)) return;
  await using checkout = await checkOut(workshop, { name: 'validation', tree: integration.base, writable: false });
  const command = ['/bin/sh', '-c', 'command -v "$0" || true', program];
  if (await outputOf(runtime, { command, env, cwd: PROJECT, mounts: checkout.mounts }, run.signal)) return;
  const advice = program.includes(' ')
    ? 'write test.command as a list of words, such as [npm, test],'
    : 'add its directory to mounts and to test.env.PATH';
  const reason = `the sandbox has no test program "${program}": ${advice} in projects.yaml, and submit the request again`;
  throw new Halted({ state: 'failed', reason });
}

/** Finds what would stop a change later on, before a model is paid for it. */
export async function preflight(workshop: Workshop, onward: Onward | undefined): Promise<void> {
  await checkFiles(workshop, onward);
  await checkTestProgram(workshop);
}
