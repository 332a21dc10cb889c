import { constants, existsSync, statSync } from 'node:fs';
import { copyFile, mkdtempDisposable } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { setTimeout } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import type { JsonObject } from '../../core/json.ts';

const ATTEMPTS = 5;
const MAX_ROWS = 10_000;

/** Rows by table. A table that the database lacks has none. */
export type Tables<T extends string> = Record<T, JsonObject[]>;

/** Reads whole tables, as `queryDatabase` does. */
export async function readTables<T extends string>(file: string, names: readonly T[]): Promise<Tables<T>> {
  return existsSync(file) ? queryDatabase(file, (database) => select(database, names)) : emptyTables(names);
}

/**
 * Reads a database that another process may be writing, without a lock or a new file beside it.
 * SQLite would make both, even read-only, so a database with a write-ahead log is read from a private copy.
 */
export async function queryDatabase<T>(file: string, query: (database: DatabaseSync) => T): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      const before = statSync(file).mtimeMs;
      const logged = (statSync(`${file}-wal`, { throwIfNoEntry: false })?.size ?? 0) > 0;
      const result = logged ? await queryCopy(file, query) : queryInPlace(file, query);
      if (statSync(file).mtimeMs === before) return result;
      throw new Error('it keeps changing');
    } catch (error) {
      if (attempt === ATTEMPTS) throw error;
      await setTimeout(50 * attempt);
    }
  }
}

/** Reads in place, and misses whatever is still in the write-ahead log. For databases too large to copy. */
export function readCheckpointed<T extends string>(file: string, names: readonly T[]): Tables<T> {
  return queryInPlace(file, (database) => select(database, names));
}

function queryInPlace<T>(file: string, query: (database: DatabaseSync) => T): T {
  using database = new DatabaseSync(new URL('?immutable=1', pathToFileURL(file)), { readOnly: true });
  return query(database);
}

export function emptyTables<T extends string>(names: readonly T[]): Tables<T> {
  return Object.fromEntries(names.map((name): [T, JsonObject[]] => [name, []])) as Tables<T>;
}

async function queryCopy<T>(file: string, query: (database: DatabaseSync) => T): Promise<T> {
  await using dir = await mkdtempDisposable(join(tmpdir(), 'clawproof-state-'));
  const copy = join(dir.path, 'state.sqlite');
  for (const suffix of ['', '-wal']) await copyFile(file + suffix, copy + suffix, constants.COPYFILE_FICLONE);
  using database = new DatabaseSync(copy, { readOnly: true });
  return query(database);
}

function select<T extends string>(database: DatabaseSync, names: readonly T[]): Tables<T> {
  const tables = emptyTables(names);
  for (const name of names) {
    if (!database.prepare('SELECT 1 FROM sqlite_master WHERE name = ?').get(name)) continue;
    tables[name] = database.prepare(`SELECT * FROM ${name} LIMIT ${MAX_ROWS}`).all();
  }
  return tables;
}
