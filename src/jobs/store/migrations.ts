import { type CreateTableBuilder, type Kysely, type Selectable, sql } from 'kysely';
import { ClawproofError } from '../../core/errors.ts';
import type { Tables } from './tables.ts';

export type DialectName = 'sqlite' | 'postgres';
export type Migration = (db: Kysely<Tables>, dialect: DialectName) => Promise<void>;

/** What the first entry of the audit log is chained to. */
export const GENESIS = '0'.repeat(64);

/** Each list holds the names of the columns of one type, and `?` after a name allows null. */
function table(
  db: Kysely<Tables>,
  name: string,
  { key, ...columns }: { key: string[]; text: string; bigint?: string; bytea?: string },
): CreateTableBuilder<string, string> {
  let builder: CreateTableBuilder<string, string> = db.schema.createTable(name);
  for (const type of ['text', 'bigint', 'bytea'] as const) {
    for (const column of columns[type]?.split(' ') ?? []) {
      builder = builder.addColumn(column.replace('?', ''), type, (it) => (column.endsWith('?') ? it : it.notNull()));
    }
  }
  return builder.addPrimaryKeyConstraint(`${name}_key`, key);
}

const createJobs: Migration = async (db) => {
  const tables = [
    table(db, 'jobs', {
      key: ['id'],
      text: 'id project principal state reason? request base? policy_digest extension checkpoint? result',
      bigint: 'lease lease_until crashes cancel_requested created_at updated_at',
    }),
    table(db, 'policies', { key: ['digest'], text: 'digest content' }),
    table(db, 'replay_keys', { key: ['key'], text: 'key payload_digest job_id' }),
    table(db, 'audit', {
      key: ['seq'],
      text: 'type actor job_id? policy_digest? detail detail_digest hash',
      bigint: 'seq at job_seq?',
    }).addUniqueConstraint('audit_by_job', ['job_id', 'job_seq']),
    table(db, 'spending', {
      key: ['id'],
      text: 'id job_id budget_class state call?',
      bigint: 'tokens calls ms micro_usd at',
    }),
    table(db, 'approvals', {
      key: ['id'],
      text: 'id job_id action args fingerprint state decided_by?',
      bigint: 'expires_at',
    }),
    table(db, 'blobs', { key: ['digest'], text: 'digest', bytea: 'content' }),
    table(db, 'artifacts', { key: ['job_id', 'name'], text: 'job_id name digest', bigint: 'size' }),
  ];
  for (const definition of tables) await definition.execute();
  for (const [name, ...columns] of [
    ['jobs', 'state', 'created_at'],
    ['jobs', 'principal', 'created_at'],
    ['jobs', 'created_at'],
    ['spending', 'job_id'],
    ['spending', 'budget_class', 'at'],
    ['approvals', 'job_id'],
    ['approvals', 'state', 'expires_at'],
  ] as const) {
    await db.schema
      .createIndex([name, ...columns].join('_'))
      .on(name)
      .columns(columns)
      .execute();
  }
};

const sealAudit: Migration = async (db, dialect) => {
  const statements =
    dialect === 'sqlite'
      ? ['update', 'delete'].map(
          (verb) => `create trigger audit_no_${verb} before ${verb} on audit
            begin select raise(abort, 'the audit log is append-only'); end`,
        )
      : [
          `create function audit_sealed() returns trigger language plpgsql
            as $$ begin raise exception 'the audit log is append-only'; end $$`,
          'create trigger audit_sealed before update or delete or truncate on audit execute function audit_sealed()',
        ];
  for (const statement of statements) await sql.raw(statement).execute(db);
};

const addNetwork: Migration = async (db) => {
  const tables = [
    table(db, 'tokens', { key: ['digest'], text: 'id digest scope', bigint: 'expires_at revoked_at?' }),
    table(db, 'secrets', {
      key: ['project', 'name'],
      text: 'project name key_id',
      bigint: 'version updated_at',
      bytea: 'sealed',
    }),
    table(db, 'previews', { key: ['job_id'], text: 'job_id', bigint: 'due_at' }),
    table(db, 'shares', {
      key: ['job_id', 'position'],
      text: 'job_id scenarios parts',
      bigint: 'position lease lease_until done',
    }),
  ];
  for (const definition of tables) await definition.execute();
  for (const column of ['secrets', 'purging']) {
    await db.schema
      .alterTable('head')
      .addColumn(column, 'bigint', (it) => it.notNull().defaultTo(0))
      .execute();
  }
};

const allowPurge: Migration = async (db, dialect) => {
  const statements =
    dialect === 'sqlite'
      ? ['update', 'delete'].flatMap((verb) => [
          `drop trigger audit_no_${verb}`,
          `create trigger audit_no_${verb} before ${verb} on audit when (select purging from head) = 0
            begin select raise(abort, 'the audit log is append-only'); end`,
        ])
      : [
          `create or replace function audit_sealed() returns trigger language plpgsql as $$ begin
            if (select purging from head) = 1 then return null; end if;
            raise exception 'the audit log is append-only'; end $$`,
        ];
  for (const statement of statements) await sql.raw(statement).execute(db);
};

const addChecks: Migration = (db) => table(db, 'checks', { key: ['key'], text: 'key result', bigint: 'at' }).execute();

/** The schema's version is the number of these that have run. Append to the list, and never edit what has shipped. */
export const MIGRATIONS: readonly Migration[] = [createJobs, sealAudit, addNetwork, allowPurge, addChecks];

/** Takes the lock that makes writes serial. It must be a transaction's first statement. */
export function lockHead(db: Kysely<Tables>): Promise<Selectable<Tables['head']>> {
  return db
    .updateTable('head')
    .set((row) => ({ seq: row.ref('seq') }))
    .returningAll()
    .executeTakeFirstOrThrow();
}

/** Brings the schema up to date, wholly or not at all. Several processes may do so at once. */
export async function migrate(db: Kysely<Tables>, dialect: DialectName, migrations = MIGRATIONS): Promise<void> {
  const exclusively = (change: (db: Kysely<Tables>) => Promise<void>): Promise<void> =>
    db.transaction().execute(async (transaction) => {
      // In PostgreSQL, two processes that create or alter one table fail or deadlock, even with "if not exists".
      if (dialect === 'postgres') await sql`select pg_advisory_xact_lock(hashtext('clawproof'))`.execute(transaction);
      await change(transaction);
    });
  const head = (db: Kysely<Tables>): Promise<void> =>
    table(db, 'head', { key: ['id'], text: 'hash', bigint: 'id version seq' })
      .ifNotExists()
      .execute();
  await (dialect === 'postgres' ? exclusively(head) : head(db));
  const found = await db.selectFrom('head').select('version').executeTakeFirst();
  if (found?.version === migrations.length) return;
  await exclusively(async (transaction) => {
    await transaction
      .insertInto('head')
      .values({ id: 1, version: 0, seq: 0, hash: GENESIS })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
    const { version } = await lockHead(transaction);
    if (version > migrations.length) {
      const message = `the job store has version ${version}, and this Clawproof knows up to ${migrations.length}`;
      throw new ClawproofError('store', message, { hint: 'Upgrade Clawproof.' });
    }
    for (const migration of migrations.slice(version)) await migration(transaction, dialect);
    await transaction.updateTable('head').set({ version: migrations.length }).execute();
  });
}
