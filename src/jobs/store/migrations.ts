import { type ColumnDefinitionBuilder, type CreateTableBuilder, type Kysely, sql } from 'kysely';
import { ClawproofError } from '../../core/errors.ts';
import type { Tables } from './tables.ts';

export type DialectName = 'sqlite' | 'postgres';
export type Migration = (db: Kysely<Tables>, dialect: DialectName) => Promise<void>;

/** What the first entry of the audit log is chained to. */
export const GENESIS = '0'.repeat(64);

type Column = `${'text' | 'bigint' | 'bytea'}${'' | '?' | ' key'}`;

/** In a column's type, `?` allows null and `key` marks the primary key. */
function table(db: Kysely<Tables>, name: string, columns: Record<string, Column>): CreateTableBuilder<string, string> {
  let builder: CreateTableBuilder<string, string> = db.schema.createTable(name);
  for (const [column, spec] of Object.entries(columns)) {
    const constrain = (definition: ColumnDefinitionBuilder): ColumnDefinitionBuilder =>
      spec.endsWith('?') ? definition : spec.endsWith('key') ? definition.notNull().primaryKey() : definition.notNull();
    builder = builder.addColumn(column, spec.replace(/\?| key/, '') as 'text' | 'bigint' | 'bytea', constrain);
  }
  return builder;
}

const createJobs: Migration = async (db) => {
  await table(db, 'jobs', {
    ...{ id: 'text key', project: 'text', principal: 'text', state: 'text', reason: 'text?', request: 'text' },
    ...{ base: 'text?', policy_digest: 'text', extension: 'text', checkpoint: 'text?', result: 'text' },
    ...{ lease: 'bigint', lease_until: 'bigint', crashes: 'bigint', cancel_requested: 'bigint' },
    ...{ created_at: 'bigint', updated_at: 'bigint' },
  }).execute();
  await table(db, 'policies', { digest: 'text key', content: 'text' }).execute();
  await table(db, 'replay_keys', { key: 'text key', payload_digest: 'text', job_id: 'text' }).execute();
  await table(db, 'audit', {
    ...{ seq: 'bigint key', at: 'bigint', type: 'text', actor: 'text', job_id: 'text?', job_seq: 'bigint?' },
    ...{ policy_digest: 'text?', detail: 'text', detail_digest: 'text', hash: 'text' },
  })
    .addUniqueConstraint('audit_by_job', ['job_id', 'job_seq'])
    .execute();
  await table(db, 'spending', {
    ...{ id: 'text key', job_id: 'text', budget_class: 'text', state: 'text', call: 'text?' },
    ...{ tokens: 'bigint', calls: 'bigint', ms: 'bigint', micro_usd: 'bigint', at: 'bigint' },
  }).execute();
  await table(db, 'approvals', {
    ...{ id: 'text key', job_id: 'text', action: 'text', args: 'text', fingerprint: 'text', state: 'text' },
    ...{ decided_by: 'text?', expires_at: 'bigint' },
  }).execute();
  await table(db, 'blobs', { digest: 'text key', content: 'bytea' }).execute();
  await table(db, 'artifacts', { job_id: 'text', name: 'text', digest: 'text', size: 'bigint' })
    .addPrimaryKeyConstraint('artifacts_by_job', ['job_id', 'name'])
    .execute();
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

/** The schema's version is the number of these that have run. Append to the list, and never edit what has shipped. */
export const MIGRATIONS: readonly Migration[] = [createJobs, sealAudit];

/** Takes the lock that makes writes serial. It must be a transaction's first statement. */
export function lockHead(db: Kysely<Tables>): Promise<Tables['head']> {
  return db.updateTable('head').set({ id: 1 }).returningAll().executeTakeFirstOrThrow();
}

/** Brings the schema up to date, wholly or not at all. Several processes may do so at once. */
export async function migrate(db: Kysely<Tables>, dialect: DialectName, migrations = MIGRATIONS): Promise<void> {
  await table(db, 'head', { id: 'bigint key', version: 'bigint', seq: 'bigint', hash: 'text' }).ifNotExists().execute();
  const found = await db.selectFrom('head').select('version').executeTakeFirst();
  if (found?.version === migrations.length) return;
  await db.transaction().execute(async (transaction) => {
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
