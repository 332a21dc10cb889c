import type { Kysely } from 'kysely';
import { type JsonObject, parseJson } from '../../core/json.ts';
import { sha256 } from '../digest.ts';
import { GENESIS } from './migrations.ts';
import { chainHash, type EventType, type Store } from './store.ts';
import type { AuditRow, Tables } from './tables.ts';

const PAGE = 1000;

export interface AuditEvent {
  /** Counts from 1 without gaps: in the job's events or in the whole log, whichever was asked for. */
  seq: number;
  at: string;
  type: EventType;
  actor: string;
  job: string | undefined;
  policyDigest: string | undefined;
  detail: JsonObject;
}

export type Verification = { intact: true; entries: number; head: string } | { intact: false; problem: string };

/** What purges have taken from the log so far. Each purge records it in an entry of its own, and so in the chain. */
export interface Purged {
  /** The last entry that was deleted. */
  through: { seq: number; hash: string };
  /** Entries of stages from before this time may have lost their detail. */
  emptiedBefore: number;
}

export async function purgedSoFar(db: Kysely<Tables>): Promise<Purged> {
  const last = db.selectFrom('audit').select('detail').where('job_id', 'is', null).where('type', '=', 'purge');
  const row = await last.orderBy('seq', 'desc').limit(1).executeTakeFirst();
  return { through: { seq: 0, hash: GENESIS }, emptiedBefore: 0, ...(parseJson(row?.detail ?? '') as object) };
}

function eventOf(row: AuditRow, seq: number): AuditEvent {
  return {
    seq,
    at: new Date(row.at).toISOString(),
    type: row.type as EventType,
    actor: row.actor,
    job: row.job_id ?? undefined,
    policyDigest: row.policy_digest ?? undefined,
    detail: row.detail === '' ? { purged: true } : (JSON.parse(row.detail) as JsonObject),
  };
}

/** The next page of a job's events. */
export async function readEvents({ db }: Store, job: string, after: number): Promise<AuditEvent[]> {
  const query = db.selectFrom('audit').selectAll().where('job_id', '=', job).where('job_seq', '>', after);
  const rows = await query.orderBy('job_seq').limit(PAGE).execute();
  return rows.map((row) => eventOf(row, row.job_seq ?? 0));
}

/** Which jobs have had events since an entry of the log, and whether a token was revoked. */
export async function changesSince(
  { db }: Store,
  after: number,
): Promise<{ last: number; jobs: string[]; revoked: boolean }> {
  const rows = await db
    .selectFrom('audit')
    .select(['seq', 'type', 'job_id'])
    .where('seq', '>', after)
    .orderBy('seq')
    .execute();
  const revoked = rows.some(({ type }) => type === 'token_revoked');
  return { last: rows.at(-1)?.seq ?? after, jobs: rows.flatMap(({ job_id }) => job_id ?? []), revoked };
}

async function* auditRows({ db }: Store): AsyncGenerator<AuditRow> {
  for (let after = -1; ; ) {
    const rows = await db.selectFrom('audit').selectAll().where('seq', '>', after).orderBy('seq').limit(PAGE).execute();
    yield* rows;
    const last = rows.at(-1);
    if (!last) return;
    after = last.seq;
  }
}

export async function* readAudit(store: Store): AsyncGenerator<AuditEvent> {
  for await (const row of auditRows(store)) yield eventOf(row, row.seq);
}

/** `anchor` is a head from an earlier verification. It exposes a log that was rewritten with a chain of its own. */
export async function verifyAudit(store: Store, anchor = GENESIS): Promise<Verification> {
  const recorded = await store.db.selectFrom('head').selectAll().executeTakeFirstOrThrow();
  const missing = new Set([recorded.hash, anchor]);
  const { through, emptiedBefore } = await purgedSoFar(store.db);
  let { hash: head, seq: entries } = through;
  missing.delete(GENESIS);
  missing.delete(head);
  for await (const row of auditRows(store)) {
    if (row.seq !== ++entries) return { intact: false, problem: `entry ${entries} is missing` };
    head = chainHash(head, row);
    const emptied = row.detail === '' && row.type === 'stage_finished' && row.at < emptiedBefore;
    if (head !== row.hash || !(emptied || sha256(row.detail) === row.detail_digest)) {
      return { intact: false, problem: `entry ${entries} was altered` };
    }
    missing.delete(head);
  }
  if (missing.has(recorded.hash)) return { intact: false, problem: `the entries after ${entries} are missing` };
  if (missing.has(anchor)) return { intact: false, problem: `no entry has the hash ${anchor}` };
  return { intact: true, entries: entries - through.seq, head };
}
