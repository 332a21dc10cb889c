import { randomBytes } from 'node:crypto';
import type { Kysely } from 'kysely';
import { ClawproofError } from '../../core/errors.ts';
import type { Snapshot } from '../admission.ts';
import { digestOf } from '../digest.ts';
import { isFinal, type Job, type JobRequest, type JobState } from '../job.ts';
import type { Policy } from '../policy.ts';
import { type Refusal, refusal } from '../refusal.ts';
import type { NewEvent, Store, Transaction } from './store.ts';
import type { JobRow, Tables } from './tables.ts';

export interface Submission {
  principal: string;
  request: JobRequest;
  /** Absent where the channel knows of no message. Such submissions never collide. */
  key: string | undefined;
}

export interface Receipt {
  id: string;
  created: boolean;
}

export interface JobFilter {
  principal?: string | undefined;
  projects?: readonly string[] | undefined;
  state?: JobState | undefined;
  limit?: number | undefined;
}

export type JobSummary = Pick<Job, 'id' | 'state' | 'principal' | 'request' | 'createdAt'>;

export function newId(): string {
  return randomBytes(8).toString('hex');
}

function parsed<T>(json: string | null): T {
  return (json === null ? undefined : JSON.parse(json)) as T;
}

function summaryOf(row: JobRow): JobSummary {
  const { id, state, principal } = row;
  return { id, state, principal, request: parsed(row.request), createdAt: row.created_at };
}

export async function readJob(db: Kysely<Tables>, id: string): Promise<(Job & { lease: number }) | undefined> {
  const row = await db
    .selectFrom('jobs')
    .innerJoin('policies', 'policies.digest', 'jobs.policy_digest')
    .selectAll()
    .where('id', '=', id)
    .executeTakeFirst();
  if (!row) return undefined;
  return {
    ...summaryOf(row),
    reason: parsed(row.reason),
    base: row.base ?? undefined,
    policy: parsed<Policy>(row.content),
    policyDigest: row.policy_digest,
    extension: parsed(row.extension),
    checkpoint: parsed(row.checkpoint),
    result: parsed(row.result),
    cancelRequested: row.cancel_requested === 1,
    updatedAt: row.updated_at,
    lease: row.lease,
  };
}

export async function requireJob(db: Kysely<Tables>, id: string): Promise<Job> {
  const job = await readJob(db, id);
  if (!job) throw new ClawproofError('store', `job ${id} is not in the store`);
  return job;
}

/** Newest first. */
export async function listJobs({ db }: Store, { principal, projects, state, limit }: JobFilter): Promise<JobSummary[]> {
  if (projects?.length === 0) return [];
  let query = db.selectFrom('jobs').selectAll().orderBy('created_at', 'desc');
  if (principal !== undefined) query = query.where('principal', '=', principal);
  if (projects) query = query.where('project', 'in', projects);
  if (state) query = query.where('state', '=', state);
  if (limit !== undefined) query = query.limit(limit);
  return (await query.execute()).map(summaryOf);
}

/** Every change of state goes through here, and so into the log. */
export async function moveJob(
  tx: Transaction,
  job: Job,
  { state, reason, actor }: { state: JobState; reason?: string | undefined; actor: string },
): Promise<void> {
  const change = { state, reason: reason === undefined ? null : tx.json(reason), updated_at: tx.now };
  await tx.db.updateTable('jobs').set(change).where('id', '=', job.id).execute();
  if (isFinal(state)) {
    const open = tx.db.updateTable('approvals').where('job_id', '=', job.id);
    await open.where('state', 'in', ['pending', 'approved']).set({ state: 'expired' }).execute();
  }
  if (state === 'queued') await tx.queue?.send(tx.db, { job: job.id });
  await tx.log({ type: 'state', actor, job, detail: { state, reason } });
}

export async function setResult(tx: Transaction, { id }: Job, result: Job['result']): Promise<void> {
  await tx.db
    .updateTable('jobs')
    .set({ result: tx.json(result) })
    .where('id', '=', id)
    .execute();
}

/** Logs a refusal, and returns it. */
export async function refuse(tx: Transaction, answer: Refusal, event: Omit<NewEvent, 'type'>): Promise<Refusal> {
  await tx.log({
    ...event,
    type: 'refused',
    detail: { ...event.detail, code: answer.refused, reason: answer.message },
  });
  return answer;
}

/** The answer to a key that has been seen before. */
export async function redelivery(tx: Transaction, submission: Submission): Promise<Receipt | Refusal | undefined> {
  const { key, request, principal } = submission;
  if (key === undefined) return undefined;
  const seen = await tx.db.selectFrom('replay_keys').selectAll().where('key', '=', key).executeTakeFirst();
  if (!seen) return undefined;
  if (seen.payload_digest === digestOf(request)) return { id: seen.job_id, created: false };
  const message = `this message id was already used for a different request, which stands as job ${seen.job_id}`;
  return refuse(tx, refusal('key_conflict', message, 'Give a new request a new message id.'), {
    actor: principal,
    job: await readJob(tx.db, seen.job_id),
    detail: { operation: 'submit' },
  });
}

export async function insertJob(tx: Transaction, submission: Submission, snapshot: Snapshot): Promise<Receipt> {
  const { key, request, principal } = submission;
  const { base, policy } = snapshot;
  const id = newId();
  const policyDigest = digestOf(policy);
  await tx.db
    .insertInto('policies')
    .values({ digest: policyDigest, content: JSON.stringify(policy) })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  await tx.db
    .insertInto('jobs')
    .values({
      id,
      project: request.project,
      principal,
      state: 'queued',
      request: tx.json(request),
      base,
      policy_digest: policyDigest,
      extension: '{}',
      result: '{}',
      created_at: tx.now,
      updated_at: tx.now,
      lease: 0,
      lease_until: 0,
      crashes: 0,
      cancel_requested: 0,
    })
    .execute();
  if (key !== undefined) {
    const row = { key, payload_digest: digestOf(request), job_id: id };
    await tx.db.insertInto('replay_keys').values(row).execute();
  }
  await tx.queue?.send(tx.db, { job: id });
  const detail = { kind: request.kind, project: request.project, base };
  await tx.log({ type: 'submitted', actor: principal, job: { id, policyDigest }, detail });
  return { id, created: true };
}

/** A running job is only marked: its worker stops the process, and then ends the job. */
export async function cancelJob(tx: Transaction, job: Job, actor: string): Promise<void> {
  if (isFinal(job.state) || job.cancelRequested) return;
  if (job.state !== 'running') return moveJob(tx, job, { state: 'cancelled', actor });
  await tx.db.updateTable('jobs').set({ cancel_requested: 1 }).where('id', '=', job.id).execute();
  await tx.log({ type: 'cancel_requested', actor, job, detail: {} });
}

export async function resumeJob(tx: Transaction, job: Job, actor: string): Promise<Refusal | undefined> {
  if (job.state !== 'interrupted') {
    return refusal('wrong_state', `job ${job.id} is ${job.state}, and only an interrupted job can be resumed`);
  }
  await tx.db.updateTable('jobs').set({ crashes: 0 }).where('id', '=', job.id).execute();
  await setResult(tx, job, { ...job.result, resumable: undefined });
  await moveJob(tx, job, { state: 'queued', actor });
  return undefined;
}
