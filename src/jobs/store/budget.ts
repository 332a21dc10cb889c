import type { Kysely } from 'kysely';
import type { JsonObject } from '../../core/json.ts';
import { type Amounts, DIMENSIONS, type Dimension } from '../policy.ts';
import { newId } from './jobs.ts';
import type { Held } from './store.ts';
import type { SpendingRow, Tables } from './tables.ts';

const DAY_MS = 24 * 60 * 60 * 1000;

export type Totals = Record<Dimension, number>;

/** A limit that stands in the way, and the extension that would let the job go on. */
export interface Shortfall {
  dimension: Dimension;
  period: 'job' | 'day';
  extension: number;
}

/** Whom a provider call goes to. */
export interface Callee extends JsonObject {
  role: string;
  provider: string;
  model: string;
  effort?: string | undefined;
}

type Cost = { tokens: number; microUsd: number };
type Room = { amount: number; period: Shortfall['period']; used: number };

/** What one job, or a whole budget class since some time, has spent or holds. */
export async function spent(
  db: Kysely<Tables>,
  of: { job: string } | { budgetClass: string; since: number },
): Promise<Totals> {
  const query = db
    .selectFrom('spending')
    .select(({ fn }) => [
      fn.sum('tokens').as('tokens'),
      fn.sum('calls').as('calls'),
      fn.sum('ms').as('ms'),
      fn.sum('micro_usd').as('microUsd'),
    ]);
  const sums = await ('job' in of
    ? query.where('job_id', '=', of.job)
    : query.where('budget_class', '=', of.budgetClass).where('at', '>', of.since)
  ).executeTakeFirstOrThrow();
  return Object.fromEntries(DIMENSIONS.map((dimension) => [dimension, Number(sums[dimension] ?? 0)])) as Totals;
}

/** For each dimension, what is left under the nearer of the job's limit and the day's. */
async function roomOf({ tx, job }: Held): Promise<(dimension: Dimension) => Room> {
  const { budget } = job.policy;
  const own = await spent(tx.db, { job: job.id });
  const shared = await spent(tx.db, { budgetClass: budget.class, since: tx.now - DAY_MS });
  return (dimension) => {
    const left = (limits: Amounts, used: Totals): number =>
      (limits[dimension] ?? Infinity) + (job.extension[dimension] ?? 0) - used[dimension];
    const [forJob, forDay] = [left(budget.job, own), left(budget.day, shared)];
    return { amount: Math.min(forJob, forDay), period: forJob <= forDay ? 'job' : 'day', used: own[dimension] };
  };
}

/** Logs an overrun, and returns it if it has to stop the job. */
async function overrun(held: Held, dimension: Dimension, room: Room, wanted: number): Promise<Shortfall | undefined> {
  const { tx, job, actor } = held;
  const { mode, job: limits } = job.policy.budget;
  await tx.log({ type: 'budget_exceeded', actor, job, detail: { dimension, period: room.period, mode } });
  // A stage that is stopped starts again, so an extension has to cover at least what the job has used so far.
  const extension = wanted - room.amount + Math.max(room.used, limits[dimension] ?? 0);
  return mode === 'strict' ? { dimension, period: room.period, extension } : undefined;
}

function heldRow({ tx, job }: Held, id: string): SpendingRow {
  const nothing = { call: null, tokens: 0, calls: 0, ms: 0, micro_usd: 0 };
  return { id, job_id: job.id, budget_class: job.policy.budget.class, state: 'held', at: tx.now, ...nothing };
}

/** Holds the most that a call can cost, in every dimension or in none. Returns the reservation's id. */
export async function reserve(held: Held, callee: Callee, cost: Cost): Promise<string | Shortfall> {
  const room = await roomOf(held);
  const wanted: Totals = { ...cost, calls: 1, ms: 0 };
  for (const dimension of DIMENSIONS) {
    if (wanted[dimension] <= room(dimension).amount) continue;
    const shortfall = await overrun(held, dimension, room(dimension), wanted[dimension]);
    if (shortfall) return shortfall;
  }
  const call = { call: held.tx.json(callee), calls: 1, tokens: cost.tokens, micro_usd: cost.microUsd };
  const row = { ...heldRow(held, newId()), ...call };
  await held.tx.db.insertInto('spending').values(row).execute();
  return row.id;
}

/** Counts a call once, and logs it. With no `cost` it counts as all that was reserved. */
export async function settle({ tx, job, actor }: Held, id: string, outcome: string, cost?: Cost): Promise<void> {
  const row = await tx.db
    .updateTable('spending')
    .set({ state: 'settled', ...(cost && { tokens: cost.tokens, micro_usd: cost.microUsd }) })
    .where('id', '=', id)
    .where('state', '=', 'held')
    .returningAll()
    .executeTakeFirst();
  if (!row?.call) return;
  const detail = { ...(JSON.parse(row.call) as Callee), outcome, tokens: row.tokens, usd: row.micro_usd / 1e6 };
  await tx.log({ type: 'call', actor, job, detail: { ...detail, durationMs: tx.now - row.at } });
}

/** Silence is not free: whatever a job still holds when its lease ends counts in full. */
export async function settleAbandoned(held: Held): Promise<void> {
  const open = held.tx.db.selectFrom('spending').select('id').where('job_id', '=', held.job.id);
  for (const { id } of await open.where('state', '=', 'held').execute()) await settle(held, id, 'unknown');
}

/**
 * Sets the time that the row `id` holds to what has been worked, and as much of `aheadMs` as the budget has room for.
 * Returns how much that is.
 */
export async function holdTime(
  held: Held,
  { id, workedMs, aheadMs }: { id: string; workedMs: number; aheadMs: number },
): Promise<number | Shortfall> {
  const hold = (ms: number): Promise<unknown> =>
    held.tx.db
      .insertInto('spending')
      .values({ ...heldRow(held, id), ms })
      .onConflict((conflict) => conflict.column('id').doUpdateSet({ ms, at: held.tx.now }))
      .execute();
  await hold(workedMs);
  if (aheadMs === 0) return 0;
  const room = (await roomOf(held))('ms');
  const shortfall = room.amount <= 0 && (await overrun(held, 'ms', room, aheadMs));
  if (shortfall) return shortfall;
  const granted = room.amount > 0 ? Math.min(aheadMs, room.amount) : aheadMs;
  await hold(workedMs + granted);
  return granted;
}
