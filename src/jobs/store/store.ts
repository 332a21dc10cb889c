import type { Kysely } from 'kysely';
import { ClawproofError, messageOf } from '../../core/errors.ts';
import { type JsonObject, mapStrings } from '../../core/json.ts';
import { replaceSecrets } from '../../core/secrets.ts';
import { digestOf, sha256 } from '../digest.ts';
import type { Job } from '../job.ts';
import { lockHead, migrate } from './migrations.ts';
import { connectSqlite } from './sqlite.ts';
import type { AuditRow, Tables } from './tables.ts';

/** A shorter key is a local server's placeholder, and may be a word that a change needs. */
export const MIN_SECRET_LENGTH = 16;

export type EventType =
  | 'submitted'
  | 'refused'
  | 'state'
  | 'cancel_requested'
  | 'checked'
  | 'stage_started'
  | 'stage_finished'
  | 'call'
  | 'budget_exceeded'
  | 'approval_requested'
  | 'approval_granted'
  | 'approval_denied'
  | 'approval_expired'
  | 'approval_consumed'
  | 'effect'
  | 'token_created'
  | 'token_revoked'
  | 'secret_set'
  | 'secret_read'
  | 'secret_removed'
  | 'secrets_rekeyed'
  | 'preview_removed'
  | 'preview_stuck'
  | 'purge';

export interface NewEvent {
  type: EventType;
  actor: string;
  job?: { id: string; policyDigest: string } | undefined;
  detail: JsonObject;
}

/** Work for some worker: a queued job, or a share of one that is running. */
export interface Dispatch {
  job: string;
  share?: boolean;
}

/** Carries work to workers on other machines. Both operations commit with the transaction that they are given. */
export interface Queue extends AsyncDisposable {
  send(db: Kysely<Tables>, dispatch: Dispatch): Promise<void>;
  take(db: Kysely<Tables>): Promise<Dispatch | undefined>;
}

export interface StoreOptions {
  /** By default this process's clock. */
  now?: ((db: Kysely<Tables>) => number | Promise<number>) | undefined;
  queue?: Queue | undefined;
  /** The values of the stored secrets, which are redacted from every write. */
  secrets?: ((db: Kysely<Tables>) => Promise<string[]>) | undefined;
}

/** One write transaction. Nothing else writes while it lasts, so what it reads stays true until it commits. */
export interface Transaction {
  db: Kysely<Tables>;
  now: number;
  /** Absent on SQLite, where workers look in the table of jobs. */
  queue: Queue | undefined;
  /** Whatever a user, an agent or a program wrote is stored through this, or through `redact` if it is a file. */
  json(value: unknown): string;
  redact(this: void, text: string): string;
  conceal: Store['conceal'];
  /** Appends to the audit log, and so to the job's events. */
  log(event: NewEvent): Promise<void>;
}

/** A write under a lease: the transaction, the job as it stands in it, and who writes. */
export interface Held {
  tx: Transaction;
  job: Job;
  actor: string;
}

export interface Store extends AsyncDisposable {
  /** For reading. Inside `write`, use the transaction's own. */
  db: Kysely<Tables>;
  write<T>(change: (transaction: Transaction) => Promise<T>): Promise<T>;
  /** From now on, this value is redacted from all that this process stores. */
  conceal(this: void, secret: string): void;
}

export function chainHash(previous: string, row: Omit<AuditRow, 'hash' | 'detail'>): string {
  const { seq, at, type, actor, job_id, job_seq, policy_digest, detail_digest } = row;
  return digestOf([previous, seq, at, type, actor, job_id, job_seq, policy_digest, detail_digest]);
}

function transactionOn(
  parts: Omit<Transaction, 'json' | 'log'>,
  { seq, hash }: { seq: number; hash: string },
): Transaction {
  const { db, now, redact } = parts;
  const json = (value: unknown): string => JSON.stringify(mapStrings(value, redact));
  const nextOf = async (id: string): Promise<number> => {
    const last = db.selectFrom('audit').select('job_seq').where('job_id', '=', id).orderBy('job_seq', 'desc').limit(1);
    return ((await last.executeTakeFirst())?.job_seq ?? 0) + 1;
  };
  const log = async ({ type, actor, job, ...event }: NewEvent): Promise<void> => {
    const detail = json(event.detail);
    const row = {
      seq: ++seq,
      at: now,
      type,
      actor,
      detail,
      detail_digest: sha256(detail),
      job_id: job?.id ?? null,
      job_seq: job ? await nextOf(job.id) : null,
      policy_digest: job?.policyDigest ?? null,
    };
    hash = chainHash(hash, row);
    await db
      .insertInto('audit')
      .values({ ...row, hash })
      .execute();
    await db.updateTable('head').set({ seq, hash }).execute();
  };
  return { ...parts, json, log };
}

/** A store on a database whose schema is up to date. */
export function createStore(db: Kysely<Tables>, { now = Date.now, queue, secrets }: StoreOptions = {}): Store {
  const concealed = new Set<string>();
  const redact = (text: string): string => replaceSecrets(text, concealed);
  const conceal = (secret: string): void => {
    if (secret.length >= MIN_SECRET_LENGTH) concealed.add(secret);
  };
  let secretsSeen = 0;
  const begin = async (db: Kysely<Tables>): Promise<Transaction> => {
    const head = await lockHead(db);
    if (secrets && head.secrets > secretsSeen) {
      for (const value of await secrets(db)) concealed.add(value);
      secretsSeen = head.secrets;
    }
    return transactionOn({ db, now: await now(db), queue, redact, conceal }, head);
  };
  // Writes wait their turn here and not at the lock, where each would hold a connection that a reader needs.
  let last: Promise<unknown> = Promise.resolve();
  return {
    db,
    write(change) {
      const result = last.then(() => db.transaction().execute(async (db) => change(await begin(db))));
      last = result.catch(() => {});
      return result;
    },
    conceal,
    async [Symbol.asyncDispose]() {
      await last;
      await queue?.[Symbol.asyncDispose]();
      await db.destroy();
    },
  };
}

export async function openSqliteStore(file: string, options?: StoreOptions): Promise<Store> {
  try {
    const db = await connectSqlite(file);
    await migrate(db, 'sqlite');
    return createStore(db, options);
  } catch (cause) {
    if (cause instanceof ClawproofError) throw cause;
    throw new ClawproofError('store', `cannot open the job store ${file}: ${messageOf(cause)}`, { cause });
  }
}
