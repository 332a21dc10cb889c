import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { DatabaseSync, type SQLInputValue } from 'node:sqlite';
import { setTimeout as sleep } from 'node:timers/promises';
import { Kysely, type SqliteDatabase, SqliteDialect, type SqliteStatement } from 'kysely';
import { valueAt } from '../../core/json.ts';
import type { Tables } from './tables.ts';

const BUSY_TIMEOUT_MS = 60_000;
const MAX_STATEMENTS = 500;
const SQLITE_BUSY = 5;

/** SQLite does not wait for a lock when it changes the journal mode, which processes that start together race to do. */
async function useWriteAheadLog(database: DatabaseSync): Promise<void> {
  for (const deadline = Date.now() + BUSY_TIMEOUT_MS; ; await sleep(20)) {
    try {
      return database.exec('pragma journal_mode = wal; pragma synchronous = full; pragma secure_delete = on');
    } catch (error) {
      if (valueAt(error, 'errcode') !== SQLITE_BUSY || Date.now() > deadline) throw error;
    }
  }
}

function statementOf(database: DatabaseSync, sql: string): SqliteStatement {
  const statement = database.prepare(sql);
  return {
    reader: statement.columns().length > 0,
    all: (values) => statement.all(...(values as SQLInputValue[])),
    run: (values) => statement.run(...(values as SQLInputValue[])),
    iterate: (values) => statement.iterate(...(values as SQLInputValue[])),
  };
}

/** Statements are kept: compiling one costs more than running it, and holds memory that the collector does not see. */
function adapt(database: DatabaseSync): SqliteDatabase {
  const statements = new Map<string, SqliteStatement>();
  return {
    close: () => database.close(),
    get inTransaction() {
      return database.isTransaction;
    },
    prepare(sql) {
      if (statements.size >= MAX_STATEMENTS || sql.startsWith('alter ')) statements.clear();
      if (!statements.has(sql)) statements.set(sql, statementOf(database, sql));
      return statements.get(sql)!;
    },
  };
}

/** A commit is on disk before it is acknowledged. Only the user can read the file. */
export async function connectSqlite(file: string): Promise<Kysely<Tables>> {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  // Closing any descriptor of a database drops the process's locks on it, so an existing file is never opened here.
  try {
    closeSync(openSync(file, 'wx', 0o600));
  } catch (error) {
    if (valueAt(error, 'code') !== 'EEXIST') throw error;
  }
  const database = new DatabaseSync(file, { timeout: BUSY_TIMEOUT_MS });
  await useWriteAheadLog(database);
  return new Kysely<Tables>({ dialect: new SqliteDialect({ database: adapt(database) }) });
}
