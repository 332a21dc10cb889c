import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { withDeadline } from '../core/abort.ts';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';
import { sha256 } from './digest.ts';
import type { Engine } from './engine.ts';
import type { Job } from './job.ts';
import { Halted, type Run } from './run.ts';
import { removeTree } from './scratch.ts';
import { listArtifacts, putArtifact, readBlob } from './store/artifacts.ts';
import { requireJob } from './store/jobs.ts';
import { finishStage } from './store/leases.ts';
import { readSecret } from './store/secrets.ts';
import type { Held } from './store/store.ts';

const ARTIFACT = 'preview.tar';
const MAX_OUTPUT_CHARACTERS = 16_384;
const RETRY_MS = 60_000;

type Env = Record<string, string>;

/** Runs one of the owner's two commands: with no shell, in an empty directory, and with none of the worker's variables. */
async function runDeclared(
  job: Job,
  which: 'deploy' | 'teardown',
  { env, signal }: { env: Env; signal: AbortSignal },
): Promise<string> {
  const { [which]: command, timeoutSeconds } = job.policy.preview!;
  const [program = '', ...args] = command;
  const cwd = await mkdtemp(join(tmpdir(), 'clawproof-preview-'));
  const { PATH, HOME } = process.env;
  const child = spawn(program, args, {
    cwd,
    env: { PATH, HOME, ...env, CLAWPROOF_JOB: job.id },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr'] as const) {
    child[name]
      .setEncoding('utf8')
      .on('data', (text: string) => (output[name] = (output[name] + text).slice(-MAX_OUTPUT_CHARACTERS)));
  }
  try {
    await withDeadline({ what: `the preview's ${which}`, ms: timeoutSeconds * 1000, signal }, () =>
      once(child, 'close'),
    );
  } catch (error) {
    try {
      if (child.pid !== undefined) process.kill(-child.pid, 'SIGKILL');
    } catch {
      // Nothing of it is left.
    }
    throw error;
  } finally {
    await removeTree(cwd);
  }
  if (child.exitCode === 0) return output.stdout;
  throw new ClawproofError(
    'target',
    `the preview's ${which} ended with ${child.signalCode ?? `status ${child.exitCode}`}: ${output.stderr}`,
  );
}

async function scheduleTeardown({ tx, job }: Held, inMs: number): Promise<void> {
  const due_at = tx.now + Math.round(inMs);
  await tx.db
    .insertInto('previews')
    .values({ job_id: job.id, due_at })
    .onConflict((conflict) => conflict.column('job_id').doUpdateSet({ due_at }))
    .execute();
}

async function storeArchive(run: Run, archive: Buffer): Promise<string> {
  const digest = sha256(archive);
  if ((await listArtifacts(run.store, run.job.id)).some((artifact) => artifact.digest === digest)) return digest;
  return run.write(async (held) => {
    if ((await putArtifact(held, ARTIFACT, archive)).digest === digest) return digest;
    throw new Halted({ state: 'failed', reason: 'the files to deploy hold a secret' });
  });
}

/** Stores a commit's files as an artifact, and once that very artifact is approved, gives it to the owner's command. */
export async function deployPreview(run: Run, archive: Buffer): Promise<void> {
  const { job, signal } = run;
  const { deploy, minutes, timeoutSeconds, secrets } = job.policy.preview!;
  const digest = await storeArchive(run, archive);
  const env: Env = { CLAWPROOF_ARTIFACT: join(run.directory, 'preview', ARTIFACT), CLAWPROOF_DIGEST: digest };
  for (const name of secrets) env[name] = await run.readKey(name, 'the preview');
  const perform = async (): Promise<void> => {
    await mkdir(join(run.directory, 'preview'));
    await writeFile(env.CLAWPROOF_ARTIFACT!, await readBlob(run.store, digest), { mode: 0o400 });
    // First, so that a deployment that fails halfway, or loses its worker, is torn down as well.
    await run.begin((held) => scheduleTeardown(held, timeoutSeconds * 1000 + RETRY_MS));
    const output = await runDeclared(job, 'deploy', { env, signal });
    await run.write(async (held) => {
      await scheduleTeardown(held, minutes * 60_000);
      const preview = oneLine(held.tx.redact(output).trim().split('\n').at(-1) ?? '', 500);
      const result = { preview, previewUntil: new Date(held.tx.now + minutes * 60_000).toISOString() };
      await finishStage(held, { checkpoint: held.job.checkpoint, result, detail: { stage: 'deploy', ...result } });
    });
  };
  const summary = `deploy the artifact ${digest} as a preview for ${minutes} minutes`;
  await run.gate({ action: 'deploy', args: { artifact: digest, command: deploy, minutes }, summary, perform });
}

/** Tears down each preview that has expired. One that resists is logged, and tried again. */
export async function removeExpiredPreviews(
  { store, keys }: Engine,
  actor: string,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    const job = await store.write(async (tx) => {
      const due = await tx.db
        .selectFrom('previews')
        .select('job_id')
        .where('due_at', '<=', tx.now)
        .limit(1)
        .executeTakeFirst();
      if (!due) return undefined;
      const job = await requireJob(tx.db, due.job_id);
      await scheduleTeardown({ tx, job, actor }, job.policy.preview!.timeoutSeconds * 1000 + RETRY_MS);
      return job;
    });
    if (!job) return;
    try {
      const env: Env = {};
      for (const name of job.policy.preview!.secrets)
        env[name] = await store.write((tx) => readSecret({ tx, job, actor }, keys, name));
      await runDeclared(job, 'teardown', { env, signal });
      await store.write(async (tx) => {
        await tx.db.deleteFrom('previews').where('job_id', '=', job.id).execute();
        await tx.log({ type: 'preview_removed', actor, job, detail: {} });
      });
    } catch (error) {
      await store.write((tx) =>
        tx.log({ type: 'preview_stuck', actor, job, detail: { reason: oneLine(tx.redact(messageOf(error)), 500) } }),
      );
    }
  }
}
