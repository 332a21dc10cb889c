import { join } from 'node:path';
import { DEFAULT_RUNTIME, selectRuntime } from '../../sandbox/select.ts';
import { Integration } from '../git/integration.ts';
import { openSource } from '../git/source.ts';
import type { Ending, JobRequest } from '../job.ts';
import { missingForChange } from '../policy.ts';
import { Halted, type Run } from '../run.ts';
import { putArtifact, readBlob } from '../store/artifacts.ts';
import { finishStage } from '../store/leases.ts';
import type { Workshop } from './checkout.ts';
import { deliver } from './delivery.ts';
import { preflight } from './preflight.ts';
import { type Progress, STAGES, type StageName, type StageOutput } from './stages.ts';

async function openWorkshop(run: Run): Promise<Workshop> {
  const { job, signal } = run;
  const runtime = await selectRuntime(DEFAULT_RUNTIME, { signal });
  const source = await openSource(job.policy.path);
  const integration = await Integration.create(join(run.directory, 'integration'), source, job.base ?? '', signal);
  return { run, runtime, integration };
}

/** Stores a stage's artifact and the checkpoint together, or neither. */
function record(run: Run, stage: StageName, { progress, detail, artifact }: StageOutput): Promise<void> {
  return run.write(async (held) => {
    const stored = artifact && (await putArtifact(held, artifact.name, artifact.content));
    if (stored?.name.endsWith('.patch') && stored.digest !== progress.patch) {
      throw new Halted({ state: 'failed', reason: 'the change holds a secret' });
    }
    const result = { tests: progress.tests, corrections: progress.round };
    await finishStage(held, { checkpoint: progress, result, detail: { stage, ...detail, artifact: stored?.name } });
  });
}

/** Takes a change from its last finished stage to a branch. */
export async function runChange(run: Run, request: Extract<JobRequest, { kind: 'change' }>): Promise<Ending> {
  const { policy, checkpoint } = run.job;
  const missing = missingForChange(policy);
  if (missing) return { state: 'failed', reason: missing };
  const workshop = await openWorkshop(run);
  if (!checkpoint) await preflight(workshop, request.deliver);
  let progress = (checkpoint as Progress | undefined) ?? { next: 'plan', round: 0, objections: {} };
  for (;;) {
    // Each stage starts from the stored patch, so what is tested, reviewed and delivered is what the digest names.
    const patch = progress.patch === undefined ? Buffer.alloc(0) : await readBlob(run.store, progress.patch);
    const input = { request: request.text, progress, tree: await workshop.integration.apply(patch) };
    const stage = progress.next;
    if (stage === 'deliver') return deliver(workshop, input, request.deliver);
    if (stage === 'correct' && progress.round >= policy.corrections) {
      const objectors = Object.keys(progress.objections).join(' and ');
      return { state: 'failed', reason: `turned down by ${objectors}, with no correction left` };
    }
    await run.startStage(stage);
    const output = await STAGES[stage](workshop, input);
    await record(run, stage, output);
    progress = output.progress;
  }
}
