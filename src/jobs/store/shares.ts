import { LeaseLost } from './faults.ts';
import type { Held } from './store.ts';
import type { ShareRow } from './tables.ts';

export interface Share {
  position: number;
  lease: number;
  scenarios: string[];
  parts: string[];
}

function rowsOf({ tx, job }: Held): Promise<ShareRow[]> {
  return tx.db.selectFrom('shares').selectAll().where('job_id', '=', job.id).orderBy('position').execute();
}

/**
 * Divides a job, unless it already is, and calls for a helper for each share that is left. Helpers under an earlier
 * lease on the job can no longer write, so their shares are free at once.
 */
export async function offerShares(held: Held, groups: string[][]): Promise<void> {
  const { tx, job } = held;
  if ((await rowsOf(held)).length === 0) {
    for (const [position, ids] of groups.entries()) {
      const row = { job_id: job.id, position, scenarios: JSON.stringify(ids), parts: '[]', lease: 0, lease_until: 0 };
      await tx.db
        .insertInto('shares')
        .values({ ...row, done: 0 })
        .execute();
    }
  }
  await tx.db.updateTable('shares').set({ lease_until: 0 }).where('job_id', '=', job.id).execute();
  for (const { done } of await rowsOf(held)) if (!done) await tx.queue?.send(tx.db, { job: job.id, share: true });
}

/** Takes a share that is unfinished and that nobody holds. One that has been tried least comes first. */
export async function takeShare(held: Held, leaseMs: number): Promise<Share | undefined> {
  const { tx, job } = held;
  const free = tx.db.selectFrom('shares').selectAll().where('job_id', '=', job.id).where('done', '=', 0);
  const row = await free
    .where('lease_until', '<', tx.now)
    .orderBy('lease')
    .orderBy('position')
    .limit(1)
    .executeTakeFirst();
  if (!row) return undefined;
  const lease = row.lease + 1;
  await change(held, row, { lease, lease_until: tx.now + leaseMs });
  const [scenarios, parts] = [JSON.parse(row.scenarios) as string[], JSON.parse(row.parts) as string[]];
  return { position: row.position, lease, scenarios, parts };
}

async function change(
  { tx, job }: Held,
  share: Pick<Share, 'position' | 'lease'>,
  values: Partial<ShareRow>,
): Promise<boolean> {
  const own = tx.db.updateTable('shares').where('job_id', '=', job.id).where('position', '=', share.position);
  return (await own.where('lease', '=', share.lease).set(values).executeTakeFirst()).numUpdatedRows > 0;
}

/** Rejects with `LeaseLost` once another worker has taken the share. */
export async function updateShare(held: Held, share: Share, values: Partial<ShareRow>): Promise<void> {
  if (!(await change(held, share, values))) throw new LeaseLost(`lost a share of job ${held.job.id}`);
}

export async function leaveShare(held: Held, share: Share): Promise<void> {
  await change(held, share, { lease_until: 0 });
}

/** The pieces of every share's log, in order, once all are done. */
export async function finishedParts(held: Held): Promise<string[] | undefined> {
  const rows = await rowsOf(held);
  return rows.every(({ done }) => done) ? rows.flatMap(({ parts }) => JSON.parse(parts) as string[]) : undefined;
}
