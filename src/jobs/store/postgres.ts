import { setTimeout as sleep } from 'node:timers/promises';
import { Kysely, PostgresDialect, type PostgresPool, type PostgresPoolClient, sql } from 'kysely';
import pg from 'pg';
import { fromKysely, PgBoss } from 'pg-boss';
import { ClawproofError, messageOf } from '../../core/errors.ts';
import { Outage } from './faults.ts';
import { migrate } from './migrations.ts';
import { createStore, type Dispatch, type Queue, type Store, type StoreOptions } from './store.ts';
import type { Tables } from './tables.ts';

const QUEUE = 'clawproof';
const RECONNECT_MS = 10_000;
/** A process that hangs inside a write holds the lock that all others need, so the server ends its session. */
const IDLE_WRITE_MS = 30_000;
/** The server's codes for a broken connection, a shutdown and a session that it ended. */
const DISCONNECTED = /^(08|57P|25P03|53300)/;

function asOutage(cause: unknown): unknown {
  if (cause instanceof pg.DatabaseError && !DISCONNECTED.test(cause.code ?? '')) return cause;
  return new Outage(`the database is out of reach: ${messageOf(cause) || 'no connection'}`, { cause });
}

/** A pool that waits a while for a database that it has reached before, and tells an outage from other faults. */
function openPool(connectionString: string): PostgresPool {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const timing = { connectionTimeoutMillis: RECONNECT_MS, idle_in_transaction_session_timeout: IDLE_WRITE_MS };
  const pool = new pg.Pool({ connectionString, types, max: 5, keepAlive: true, ...timing });
  let patience = 0;
  // A connection that breaks between queries says so as an event, and again at its next query.
  pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  const acquire = async (): Promise<pg.PoolClient> => {
    for (const deadline = Date.now() + patience; ; await sleep(200)) {
      try {
        return await pool.connect();
      } catch (error) {
        if (Date.now() >= deadline) throw asOutage(error);
      }
    }
  };
  const connect = async (): Promise<PostgresPoolClient> => {
    const client = await acquire();
    patience = RECONNECT_MS;
    let broken = false;
    const query = (text: string, values: unknown[]): Promise<unknown> =>
      client.query(text, values).catch((cause: unknown) => {
        const error = asOutage(cause);
        broken ||= error instanceof Outage;
        throw error;
      });
    return { query, release: () => client.release(broken) } as PostgresPoolClient;
  };
  return { connect, end: () => pool.end(), options: pool.options };
}

export function connectPostgres(url: string): Kysely<Tables> {
  return new Kysely<Tables>({ dialect: new PostgresDialect({ pool: openPool(url) }) });
}

/**
 * pg-boss carries only ids. A message is sent in the transaction that queues its job and removed in the one that
 * claims it, so none is lost with a worker, and retries stay with the leases, which know what may be repeated.
 */
async function openQueue(connectionString: string): Promise<Queue> {
  const boss = new PgBoss({ connectionString, max: 1, schema: 'clawproof_queue', supervise: false, schedule: false });
  // Only its background refreshes report here. They are tried again, and any lasting fault also meets a write.
  boss.on('error', () => {});
  const stop = (): Promise<void> => boss.stop({ graceful: false });
  try {
    await boss.start();
    await boss.createQueue(QUEUE);
  } catch (error) {
    await stop();
    throw error;
  }
  return {
    async send(db, dispatch) {
      // A scan that has begun is finished before another job starts.
      await boss.send(QUEUE, dispatch, { db: fromKysely(db), priority: dispatch.share ? 1 : 0 });
    },
    async take(db) {
      const [message] = await boss.fetch<Dispatch>(QUEUE, { db: fromKysely(db) });
      if (message) await boss.deleteJob(QUEUE, message.id, { db: fromKysely(db) });
      return message?.data;
    },
    [Symbol.asyncDispose]: stop,
  };
}

/** Leases and approvals go by the server's clock, so the machines' own need not agree. */
async function serverTime(db: Kysely<Tables>): Promise<number> {
  const { rows } = await sql<{
    now: number;
  }>`select (extract(epoch from clock_timestamp()) * 1000)::bigint as now`.execute(db);
  return rows[0]!.now;
}

export async function openPostgresStore(url: string, options: StoreOptions = {}): Promise<Store> {
  if (!/^postgres(ql)?:\/\//.test(url)) {
    throw new ClawproofError('config', 'CLAWPROOF_DATABASE_URL does not start with postgres://');
  }
  const db = connectPostgres(url);
  try {
    await migrate(db, 'postgres');
    return createStore(db, { now: serverTime, ...options, queue: await openQueue(url) });
  } catch (cause) {
    await db.destroy();
    if (cause instanceof ClawproofError) throw cause;
    // The URL may hold a password, so it is not shown.
    throw new ClawproofError('store', `cannot open the job store at CLAWPROOF_DATABASE_URL: ${messageOf(cause)}`, {
      cause,
    });
  }
}
