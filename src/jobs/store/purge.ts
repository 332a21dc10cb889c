import { type SelectQueryBuilder, sql } from 'kysely';
import { isFinal, JOB_STATES } from '../job.ts';
import type { Retention } from '../registry.ts';
import { type Purged, purgedSoFar } from './audit.ts';
import type { Store, Transaction } from './store.ts';
import type { Tables } from './tables.ts';

const DAY_MS = 24 * 60 * 60 * 1000;

export type Removed = Record<'transcripts' | 'artifacts' | 'jobs' | 'entries', number>;

/** The jobs that ended before a time, and have no preview left to tear down. */
function endedBefore({ db }: Transaction, time: number): SelectQueryBuilder<Tables, 'jobs', { id: string }> {
  return db
    .selectFrom('jobs')
    .select('id')
    .where('state', 'in', JOB_STATES.filter(isFinal))
    .where('updated_at', '<', time)
    .where('id', 'not in', db.selectFrom('previews').select('job_id'));
}

/** What people and models wrote: the request, the plan, summaries, findings, and the logs of tests and scans. */
async function purgeTranscripts(tx: Transaction, before: number): Promise<number> {
  const { db } = tx;
  const jobs = await endedBefore(tx, before)
    .select('request')
    .where('checkpoint', 'is distinct from', '"purged"')
    .execute();
  for (const { id, request } of jobs) {
    const kept = JSON.parse(request) as object;
    const emptied = JSON.stringify('text' in kept ? { ...kept, text: '(purged)' } : kept);
    await db.updateTable('jobs').set({ request: emptied, checkpoint: '"purged"' }).where('id', '=', id).execute();
    await db
      .updateTable('audit')
      .set({ detail: '' })
      .where('job_id', '=', id)
      .where('type', '=', 'stage_finished')
      .execute();
    await db.deleteFrom('shares').where('job_id', '=', id).execute();
    await db
      .deleteFrom('artifacts')
      .where('job_id', '=', id)
      .where((it) =>
        it.or([it('name', 'like', '.log-%'), it('name', 'like', '%.log'), it('name', '=', 'events.jsonl')]),
      )
      .execute();
  }
  return jobs.length;
}

/** Replay keys stay, so a message that is delivered again after this still makes no job. */
async function purgeJobs(tx: Transaction, before: number): Promise<number> {
  const { db } = tx;
  for (const table of ['spending', 'approvals'] as const) {
    await db.deleteFrom(table).where('job_id', 'in', endedBefore(tx, before)).execute();
  }
  const { numDeletedRows } = await db.deleteFrom('jobs').where('id', 'in', endedBefore(tx, before)).executeTakeFirst();
  if (numDeletedRows > 0)
    await db.deleteFrom('policies').where('digest', 'not in', db.selectFrom('jobs').select('policy_digest')).execute();
  return Number(numDeletedRows);
}

/** A chain can lose only its start, so this stops at the first entry that is too young or whose job is still stored. */
async function purgeEntries({ db }: Transaction, before: number): Promise<Purged['through'] | undefined> {
  const stays = await db
    .selectFrom('audit')
    .select('seq')
    .where((it) =>
      it.or([
        it('at', '>=', before),
        it.exists(it.selectFrom('jobs').select('id').whereRef('id', '=', 'audit.job_id')),
      ]),
    )
    .orderBy('seq')
    .limit(1)
    .executeTakeFirst();
  const older = db
    .selectFrom('audit')
    .select(['seq', 'hash'])
    .where('seq', '<', stays?.seq ?? Number.MAX_SAFE_INTEGER);
  const last = await older.orderBy('seq', 'desc').limit(1).executeTakeFirst();
  if (last) await db.deleteFrom('audit').where('seq', '<=', last.seq).execute();
  return last;
}

async function purgeIn(tx: Transaction, retention: Retention, actor: string): Promise<Removed> {
  const { db } = tx;
  // Nothing outlives its job, and a job goes with its audit entries.
  const before = (days: number): number => tx.now - Math.round(Math.min(days, retention.audit) * DAY_MS);
  const earlier = await purgedSoFar(db);
  await db.updateTable('head').set({ purging: 1 }).execute();
  const transcripts = await purgeTranscripts(tx, before(retention.transcripts));
  await db.deleteFrom('checks').where('at', '<', before(retention.transcripts)).execute();
  const expired = db.deleteFrom('artifacts').where('job_id', 'in', endedBefore(tx, before(retention.artifacts)));
  const artifacts = Number((await expired.executeTakeFirst()).numDeletedRows);
  if (transcripts + artifacts > 0) {
    await db.deleteFrom('blobs').where('digest', 'not in', db.selectFrom('artifacts').select('digest')).execute();
  }
  const jobs = await purgeJobs(tx, before(retention.audit));
  const through = (await purgeEntries(tx, before(retention.audit))) ?? earlier.through;
  await db.updateTable('head').set({ purging: 0 }).execute();
  const removed = { transcripts, artifacts, jobs, entries: through.seq - earlier.through.seq };
  const purged: Purged = { through, emptiedBefore: Math.max(earlier.emptiedBefore, before(retention.transcripts)) };
  if (Object.values(removed).some(Boolean)) await tx.log({ type: 'purge', actor, detail: { ...removed, ...purged } });
  return removed;
}

/** Removes what is past its period. A job that has not ended loses nothing. */
export async function purge(store: Store, retention: Retention, actor: string): Promise<Removed> {
  const { removed, shared } = await store.write(async (tx) => ({
    removed: await purgeIn(tx, retention, actor),
    shared: Boolean(tx.queue),
  }));
  // SQLite's write-ahead log would otherwise keep the old pages.
  if (!shared && Object.values(removed).some(Boolean)) await sql`pragma wal_checkpoint(truncate)`.execute(store.db);
  return removed;
}
