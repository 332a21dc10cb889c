import { oneLine } from '../../core/text.ts';
import { changesBetween } from '../git/inventory.ts';
import type { Ending, Onward } from '../job.ts';
import { deployPreview } from '../preview.ts';
import type { Run } from '../run.ts';
import { begunArguments } from '../store/approvals.ts';
import { putArtifact } from '../store/artifacts.ts';
import { finishStage } from '../store/leases.ts';
import type { Workspace } from '../workspace/workspace.ts';
import { deletions } from './scope.ts';
import type { StageInput } from './stage.ts';

const MAX_NAMED_COMMITS = 10;

type Workshop = Workspace & { run: Run };
type Sending = Record<'remote' | 'ref' | 'from' | 'commit', string> & {
  alsoSends?: { count: number; commits: string[] };
};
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

/**
 * A push makes a new branch on the remote. A merge moves the remote's branch on from the base, or for a follow-up from
 * wherever it stands among the jobs that went before.
 */
async function planSending(
  { run, integration }: Workshop,
  action: 'push' | 'merge',
  delivery: Delivery,
): Promise<Sending> {
  const { remote: url = '', branch: target, follows } = run.job.policy;
  const { commit } = delivery;
  const { base } = integration;
  const ref = `refs/heads/${action === 'push' ? delivery.branch : target}`;
  const remote = integration.remote(url);
  const tip = (await remote.branches()).get(ref);
  const begun = tip === commit && (await run.write((held) => begunArguments(held, action)));
  if (begun) return begun as Sending;
  const amongEarlierJobs =
    follows && tip && (await remote.leadsTo(follows.start, tip)) && (await remote.leadsTo(tip, base));
  const from = action === 'push' ? '' : amongEarlierJobs ? tip : base;
  // A merge from the base happens only if the remote has the base.
  const lacking = from === base ? [] : await remote.lacks(base);
  const commits = lacking.slice(0, MAX_NAMED_COMMITS).map((line) => oneLine(line, 100));
  return {
    remote: url,
    ref,
    from,
    commit,
    ...(lacking.length > 0 && { alsoSends: { count: lacking.length, commits } }),
  };
}

async function send(workshop: Workshop, action: 'push' | 'merge', delivery: Delivery): Promise<void> {
  await workshop.run.readmit();
  const args = await planSending(workshop, action, delivery);
  const remote = workshop.integration.remote(args.remote);
  await workshop.run.gate({
    action,
    args,
    summary: `${action} ${args.commit} to ${args.ref} of ${args.remote}`,
    needsPerson: args.alsoSends !== undefined,
    perform: () => remote.push(args),
    happened: async () => (await remote.branches()).get(args.ref) === args.commit,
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
    const doubt = input.progress.doubt ?? 'no tests were run';
    return { state: 'unverified', reason: `${doubt}${onward ? `, so there was no ${onward}` : ''}` };
  }
  if (onward === 'deploy') await deployPreview(workshop.run, await workshop.integration.archive(commit));
  else if (onward) await send(workshop, onward, delivery);
  return { state: 'succeeded' };
}
