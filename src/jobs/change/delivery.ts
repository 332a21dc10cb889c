import { oneLine } from '../../core/text.ts';
import { changesBetween } from '../git/inventory.ts';
import type { Ending, Onward } from '../job.ts';
import { deployPreview } from '../preview.ts';
import { putArtifact } from '../store/artifacts.ts';
import { finishStage } from '../store/leases.ts';
import type { Workshop } from './checkout.ts';
import { deletions } from './scope.ts';
import type { StageInput } from './stages.ts';

type Delivery = { branch: string; commit: string };

async function leaveBranch(workshop: Workshop, { progress, tree }: StageInput, delivery: Delivery): Promise<void> {
  const { run, integration } = workshop;
  const { branch, commit } = delivery;
  await run.startStage('deliver');
  const changes = changesBetween(await integration.inventory(integration.base), await integration.inventory(tree));
  const deletes = deletions(changes);
  if (deletes.length > 0) {
    const summary = `leave a branch that deletes ${oneLine(deletes.join(', '))}`;
    await run.gate({ action: 'destructive', args: { commit, deletes }, summary, happened: async () => true });
  }
  await integration.publish(commit, branch);
  const patch = await integration.patch(tree);
  await run.write(async (held) => {
    const { digest } = await putArtifact(held, 'patch', patch);
    const result = { ...delivery, patch: digest };
    await finishStage(held, { checkpoint: progress, result, detail: { stage: 'deliver', ...result } });
  });
}

/** A push makes a new branch on the remote. A merge moves the remote's branch on from the base, by this one commit. */
async function send({ run, integration }: Workshop, action: 'push' | 'merge', delivery: Delivery): Promise<void> {
  const { remote = '', branch: target } = run.job.policy;
  const { commit } = delivery;
  const ref = `refs/heads/${action === 'push' ? delivery.branch : target}`;
  const args = { remote, ref, from: action === 'push' ? '' : integration.base, commit };
  await run.gate({
    action,
    args,
    summary: `${action} ${commit} to ${ref} of ${remote}`,
    perform: () => integration.push(args),
    happened: async () => (await integration.remoteTip(remote, ref)) === commit,
  });
}

/** Leaves the branch and the patch, and sends the commit on if that was asked for and the tests passed. */
export async function deliver(workshop: Workshop, input: StageInput, onward?: Onward): Promise<Ending> {
  const { job } = workshop.run;
  const message = `${oneLine(input.request, 72)}\n\nClawproof-Job: ${job.id}\nTests: ${input.progress.tests}\n`;
  const commit = await workshop.integration.commit(input.tree, message, job.createdAt);
  const branch =
    typeof job.result.branch === 'string' ? job.result.branch : await workshop.integration.branchFor(job.id);
  const delivery = { branch, commit };
  if (job.result.commit !== commit) await leaveBranch(workshop, input, delivery);
  if (input.progress.tests !== 'passed') {
    return { state: 'unverified', reason: `no tests were run${onward ? `, so there was no ${onward}` : ''}` };
  }
  if (onward === 'deploy') await deployPreview(workshop.run, await workshop.integration.archive(commit));
  else if (onward) await send(workshop, onward, delivery);
  return { state: 'succeeded' };
}
