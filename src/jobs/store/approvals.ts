import type { Kysely } from 'kysely';
import type { JsonObject } from '../../core/json.ts';
import { digestOf } from '../digest.ts';
import type { Job } from '../job.ts';
import type { GatedAction } from '../policy.ts';
import { type Refusal, refusal } from '../refusal.ts';
import type { ApprovalMode } from '../registry.ts';
import type { Shortfall } from './budget.ts';
import { moveJob, newId, requireJob } from './jobs.ts';
import type { EventType, Held, Transaction } from './store.ts';
import type { ApprovalRow, Tables } from './tables.ts';

/** From the request, for both deciding and using. */
export const APPROVAL_LIFETIME_MS = 60 * 60 * 1000;

export interface Effect {
  action: GatedAction | 'budget';
  /** All that the effect depends on. A person is shown exactly this. */
  args: JsonObject;
}

export interface Approval extends Effect {
  id: string;
  fingerprint: string;
  expiresAt: string;
}

function fingerprintOf(job: Job, { action, args }: Effect): string {
  return digestOf({ job: job.id, principal: job.principal, policy: job.policyDigest, action, args });
}

function approvalOf({ id, action, args, fingerprint, expires_at }: ApprovalRow): Approval {
  const effect = { action: action as Effect['action'], args: JSON.parse(args) as JsonObject };
  return { id, ...effect, fingerprint, expiresAt: new Date(expires_at).toISOString() };
}

function logApproval({ tx, job, actor }: Held, type: EventType, row: ApprovalRow): Promise<void> {
  const { id, action, args, fingerprint } = approvalOf(row);
  return tx.log({ type, actor, job, detail: { approval: id, action, args, fingerprint } });
}

async function insertApproval({ tx, job }: Held, effect: Effect, automatic: boolean): Promise<ApprovalRow> {
  const row: ApprovalRow = {
    id: newId(),
    job_id: job.id,
    action: effect.action,
    args: tx.json(effect.args),
    ...(automatic ? { state: 'approved', decided_by: 'policy' } : { state: 'pending', decided_by: null }),
    fingerprint: fingerprintOf(job, effect),
    expires_at: tx.now + APPROVAL_LIFETIME_MS,
  };
  await tx.db.insertInto('approvals').values(row).execute();
  return row;
}

/** Uses up an approval that has been given and has not expired. */
async function consume(held: Held, by: 'fingerprint' | 'action', value: string): Promise<ApprovalRow | undefined> {
  const row = await held.tx.db
    .updateTable('approvals')
    .set({ state: 'consumed' })
    .where('job_id', '=', held.job.id)
    .where(by, '=', value)
    .where('state', '=', 'approved')
    .where('expires_at', '>', held.tx.now)
    .returningAll()
    .executeTakeFirst();
  if (row) await logApproval(held, 'approval_consumed', row);
  return row;
}

/** Whether an effect is known to have happened, has only begun, or neither. */
export async function progressOf({ tx, job }: Held, effect: Effect): Promise<'done' | 'begun' | undefined> {
  const query = tx.db.selectFrom('approvals').select('state').where('job_id', '=', job.id);
  const rows = await query.where('fingerprint', '=', fingerprintOf(job, effect)).execute();
  if (rows.some(({ state }) => state === 'done')) return 'done';
  return rows.some(({ state }) => state === 'consumed') ? 'begun' : undefined;
}

/** The arguments with which the job began an action, if it has. */
export async function begunArguments({ tx, job }: Held, action: GatedAction): Promise<JsonObject | undefined> {
  const query = tx.db.selectFrom('approvals').selectAll().where('job_id', '=', job.id).where('action', '=', action);
  const row = await query.where('state', 'in', ['consumed', 'done']).orderBy('expires_at', 'desc').executeTakeFirst();
  return row && approvalOf(row).args;
}

/** Whether an effect that has happened had a person's approval, and not only the policy's. */
export async function hadPersonsApproval({ tx, job }: Held, effect: Effect): Promise<boolean> {
  const query = tx.db.selectFrom('approvals').select('decided_by').where('job_id', '=', job.id);
  const rows = await query.where('fingerprint', '=', fingerprintOf(job, effect)).where('state', '=', 'done').execute();
  return rows.some(({ decided_by }) => decided_by !== 'policy');
}

/** True if an approval for exactly this effect was consumed. Under `auto`, the policy gives one. */
export async function authorise(held: Held, effect: Effect, mode: Exclude<ApprovalMode, 'deny'>): Promise<boolean> {
  const fingerprint = fingerprintOf(held.job, effect);
  if (await consume(held, 'fingerprint', fingerprint)) return true;
  if (mode === 'ask') return false;
  await logApproval({ ...held, actor: 'policy' }, 'approval_granted', await insertApproval(held, effect, true));
  return (await consume(held, 'fingerprint', fingerprint)) !== undefined;
}

export async function recordEffect({ tx, job, actor }: Held, effect: Effect): Promise<void> {
  const begun = tx.db.updateTable('approvals').where('job_id', '=', job.id).where('state', '=', 'consumed');
  await begun.where('fingerprint', '=', fingerprintOf(job, effect)).set({ state: 'done' }).execute();
  await tx.log({ type: 'effect', actor, job, detail: { ...effect } });
}

/** Ends the lease, and leaves the job waiting for a person. */
export async function askApproval(held: Held, effect: Effect, reason: string): Promise<void> {
  await logApproval(held, 'approval_requested', await insertApproval(held, effect, false));
  await moveJob(held.tx, held.job, { state: 'waiting_approval', reason, actor: held.actor });
}

/** Adds an approved extension to the job's budget, once. */
export async function consumeExtension(held: Held): Promise<void> {
  const row = await consume(held, 'action', 'budget');
  if (!row) return;
  const { tx, job } = held;
  const { dimension, extension } = JSON.parse(row.args) as Shortfall;
  const extended = tx.json({ ...job.extension, [dimension]: (job.extension[dimension] ?? 0) + extension });
  await tx.db.updateTable('jobs').set({ extension: extended }).where('id', '=', job.id).execute();
  await recordEffect(held, { action: 'budget', args: approvalOf(row).args });
}

export async function pendingApproval(db: Kysely<Tables>, job: string): Promise<Approval | undefined> {
  const query = db.selectFrom('approvals').selectAll().where('job_id', '=', job).where('state', '=', 'pending');
  const row = await query.executeTakeFirst();
  return row && approvalOf(row);
}

/** Decides what the job waits for, and queues or cancels the job with it. `approval` says what the person saw. */
export async function decide(held: Held, granted: boolean, approval?: string): Promise<Approval | Refusal> {
  const { tx, job, actor } = held;
  const query = tx.db
    .updateTable('approvals')
    .set({ state: granted ? 'approved' : 'denied', decided_by: actor })
    .where('job_id', '=', job.id)
    .where('state', '=', 'pending')
    .where('expires_at', '>', tx.now);
  const row = await (approval === undefined ? query : query.where('id', '=', approval))
    .returningAll()
    .executeTakeFirst();
  if (!row) {
    const what = approval === undefined ? 'an approval' : `approval ${approval}`;
    const why = job.reason === undefined ? '' : `: ${job.reason}`;
    return refusal('wrong_state', `job ${job.id} is not waiting for ${what}; it is ${job.state}${why}`);
  }
  await logApproval(held, granted ? 'approval_granted' : 'approval_denied', row);
  const reason = `"${row.action}" was ${granted ? 'approved' : 'denied'} by ${actor}`;
  await moveJob(tx, job, { state: granted ? 'queued' : 'cancelled', reason, actor });
  return approvalOf(row);
}

/** A job whose question went unanswered is interrupted, and asks again when it is resumed. */
export async function expireApprovals(tx: Transaction, actor: string): Promise<void> {
  const lapsed = tx.db.updateTable('approvals').where('state', '=', 'pending').where('expires_at', '<=', tx.now);
  for (const row of await lapsed.set({ state: 'expired' }).returningAll().execute()) {
    const job = await requireJob(tx.db, row.job_id);
    await logApproval({ tx, job, actor }, 'approval_expired', row);
    await moveJob(tx, job, { state: 'interrupted', reason: `the approval for "${row.action}" expired`, actor });
  }
}
