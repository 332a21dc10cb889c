import type { JsonObject } from '../../core/json.ts';
import type { Ending, Job } from '../job.ts';
import { consumeExtension, expireApprovals } from './approvals.ts';
import { settleAbandoned } from './budget.ts';
import { LeaseLost } from './faults.ts';
import { moveJob, readJob, requireJob, setResult } from './jobs.ts';
import { type Share, takeShare } from './shares.ts';
import type { Held, Store, Transaction } from './store.ts';

const MAX_CRASHES = 3;

export interface Lease {
  job: string;
  number: number;
  /** The worker's name in the audit log. */
  worker: string;
}

/** The only way in which a worker writes. Rejects with `LeaseLost` once the job is no longer this worker's. */
export function underLease<T>(store: Store, lease: Lease, change: (held: Held) => Promise<T>): Promise<T> {
  return store.write(async (tx) => {
    const job = await readJob(tx.db, lease.job);
    if (job?.state !== 'running' || job.lease !== lease.number)
      throw new LeaseLost(`lost the lease on job ${lease.job}`);
    return change({ tx, job, actor: lease.worker });
  });
}

/** Takes jobs back from workers that stopped renewing their leases. */
async function recoverAbandoned(tx: Transaction, actor: string): Promise<void> {
  const abandoned = await tx.db
    .updateTable('jobs')
    .set((row) => ({ crashes: row('crashes', '+', 1) }))
    .where('state', '=', 'running')
    .where('lease_until', '<', tx.now)
    .returning(['id', 'crashes'])
    .execute();
  for (const { id, crashes } of abandoned) {
    const job = await requireJob(tx.db, id);
    const ending: Ending =
      crashes >= MAX_CRASHES
        ? { state: 'interrupted', reason: `${crashes} workers in a row stopped answering` }
        : { state: 'queued', reason: 'its worker stopped answering' };
    await release({ tx, job, actor }, ending);
  }
}

export interface Claim {
  job: Job;
  lease: Lease;
  /** Set where the job is another worker's, and this one is to run a share of it under that lease. */
  share?: Share;
}

interface Claimant {
  worker: string;
  leaseMs: number;
}

async function claimJob(tx: Transaction, { worker, leaseMs }: Claimant, id?: string): Promise<Claim | undefined> {
  const queued = tx.db.selectFrom('jobs').select(['id', 'lease']).where('state', '=', 'queued');
  const next = await (id ? queued.where('id', '=', id) : queued).orderBy('created_at').limit(1).executeTakeFirst();
  if (!next) return undefined;
  const lease = { job: next.id, number: next.lease + 1, worker };
  const taken = { lease: lease.number, lease_until: tx.now + leaseMs };
  await tx.db.updateTable('jobs').set(taken).where('id', '=', next.id).execute();
  const job = await requireJob(tx.db, next.id);
  await moveJob(tx, job, { state: 'running', actor: worker });
  await consumeExtension({ tx, job, actor: worker });
  return { job: await requireJob(tx.db, next.id), lease };
}

async function claimShare(tx: Transaction, { worker, leaseMs }: Claimant, id: string): Promise<Claim | undefined> {
  const job = await readJob(tx.db, id);
  if (job?.state !== 'running') return undefined;
  const share = await takeShare({ tx, job, actor: worker }, leaseMs);
  return share && { job, lease: { job: id, number: job.lease, worker }, share };
}

/** Claims the work that has waited longest, or the job named. Lapsed leases and approvals are cleared first. */
export function claim(store: Store, claimant: Claimant & { id?: string | undefined }): Promise<Claim | undefined> {
  return store.write(async (tx) => {
    await recoverAbandoned(tx, claimant.worker);
    await expireApprovals(tx, claimant.worker);
    if (claimant.id !== undefined || !tx.queue) return claimJob(tx, claimant, claimant.id);
    // What was dispatched may have been cancelled or taken since.
    for (let next = await tx.queue.take(tx.db); next; next = await tx.queue.take(tx.db)) {
      const claimed = await (next.share ? claimShare : claimJob)(tx, claimant, next.job);
      if (claimed) return claimed;
    }
    return undefined;
  });
}

export async function renew({ tx, job }: Held, leaseMs: number): Promise<void> {
  const until = { lease_until: tx.now + leaseMs };
  await tx.db.updateTable('jobs').set(until).where('id', '=', job.id).execute();
}

/** Records a finished stage. Recovery goes on from `checkpoint`. `result` is added to what the job shows. */
export async function finishStage(
  { tx, job, actor }: Held,
  stage: { checkpoint: unknown; detail: JsonObject; result?: JsonObject | undefined },
): Promise<void> {
  const result = tx.json({ ...job.result, ...stage.result });
  const change = { checkpoint: tx.json(stage.checkpoint), result, crashes: 0, updated_at: tx.now };
  await tx.db.updateTable('jobs').set(change).where('id', '=', job.id).execute();
  await tx.log({ type: 'stage_finished', actor, job, detail: stage.detail });
}

/** Gives up the lease. A job that was cancelled meanwhile goes no further. */
export async function release(held: Held, ending: Ending): Promise<void> {
  const { tx, job, actor } = held;
  await settleAbandoned(held);
  if (ending.resumable === false) await setResult(tx, job, { ...job.result, resumable: false });
  const goesOn = ending.state === 'queued' || ending.state === 'interrupted';
  await moveJob(tx, job, { ...(job.cancelRequested && goesOn ? { state: 'cancelled' } : ending), actor });
}

/** Whether a worker still has, or may yet have, anything to do without a person. */
export async function hasWork({ db }: Store): Promise<boolean> {
  const active = db.selectFrom('jobs').select('id').where('state', 'in', ['queued', 'running']).limit(1);
  return (await active.executeTakeFirst()) !== undefined;
}
