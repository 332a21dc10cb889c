import type { Ending, JobRequest } from '../job.ts';
import { missingForChange } from '../policy.ts';
import { Halted, type Run } from '../run.ts';
import { putArtifact, putArtifactOnce, readBlob } from '../store/artifacts.ts';
import { finishStage } from '../store/leases.ts';
import { install } from '../workspace/setup.ts';
import { openWorkspace, type Workspace } from '../workspace/workspace.ts';
import { deliver } from './delivery.ts';
import { fail } from './edits.ts';
import { preflight } from './preflight.ts';
import type { Progress, StageName, StageOutput } from './stage.ts';
import { STAGES } from './stages.ts';
import type { Workshop } from './workshop.ts';

type Request = Extract<JobRequest, { kind: 'change' }>;

/** Stores a stage's artifacts and the checkpoint together, or neither. The first is the one that the event names. */
function record(run: Run, stage: StageName, { progress, detail, artifacts = [] }: StageOutput): Promise<void> {
  return run.write(async (held) => {
    for (const { name, content } of artifacts) {
      const { digest } = await putArtifact(held, name, content);
      if (/^round-\d+(\.installed)?\.patch$/.test(name) && digest !== progress.patch) fail('the change holds a secret');
    }
    const result = { tests: progress.tests, corrections: progress.round };
    const event = { stage, ...detail, artifact: artifacts[0]?.name };
    await finishStage(held, { checkpoint: progress, result, detail: event });
  });
}

/** Each stage starts from a stored patch, so what is tested, reviewed and delivered is what the digest names. */
async function treeOf(run: Run, { integration }: Workspace, digest: string | undefined): Promise<string> {
  return integration.apply(digest === undefined ? Buffer.alloc(0) : await readBlob(run.store, digest));
}

function outOfCorrections({ objections }: Progress): string {
  return objections.scope ?? `turned down by ${Object.keys(objections).join(' and ')}, with no correction left`;
}

async function runStages(run: Run, request: Request): Promise<Ending> {
  const { policy, checkpoint, base = '' } = run.job;
  const { directory, signal, setups: cache } = run;
  const workspace = await openWorkspace({ policy, base, directory, signal, cache });
  let progress = (checkpoint as Progress | undefined) ?? { next: 'plan', round: 0, objections: {} };
  let prepared: Workshop | undefined;
  for (;;) {
    const input = { request: request.text, progress, tree: await treeOf(run, workspace, progress.patch) };
    const stage = progress.next;
    if (stage === 'deliver') return deliver({ ...workspace, run }, input, request.deliver);
    if (stage === 'correct' && progress.round >= policy.corrections) fail(outOfCorrections(progress));
    prepared ??= await preflight(workspace, run, request.deliver);
    await run.startStage(stage);
    const installedTree = await treeOf(run, workspace, progress.installed);
    const installed = progress.installed ? await install(workspace, installedTree) : prepared.installed;
    const output = await STAGES[stage]({ ...prepared, installed }, { ...input, installedTree });
    await record(run, stage, output);
    progress = output.progress;
  }
}

/** The work was paid for, and the owner may want to finish it by hand. */
function keepPatch(run: Run): Promise<void> {
  return run.write(async (held) => {
    const digest = (held.job.checkpoint as Progress | undefined)?.patch;
    const patch = digest === undefined ? undefined : await readBlob(held.tx, digest);
    if (patch?.length) await putArtifactOnce(held, 'patch', patch);
  });
}

/** Takes a change from its last finished stage to a branch. */
export async function runChange(run: Run, request: Request): Promise<Ending> {
  const missing = missingForChange(run.job.policy);
  if (missing) return { state: 'failed', reason: missing };
  try {
    return await runStages(run, request);
  } catch (error) {
    if (error instanceof Halted && error.halt.state === 'failed') await keepPatch(run);
    throw error;
  }
}
