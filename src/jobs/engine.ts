import { join, resolve } from 'node:path';
import { KeyFile } from './key-file.ts';
import { secretValues } from './store/secrets.ts';
import { openSqliteStore, type Store, type StoreOptions } from './store/store.ts';

/** What the service and the workers share. */
export interface Engine extends AsyncDisposable {
  store: Store;
  keys: KeyFile;
  /** The path of `projects.yaml`. */
  registry: string;
  /** Where workers keep their checkouts. */
  scratch: string;
  /** Where the results of projects' set-ups are kept. */
  setups: string;
}

export interface EngineOptions {
  env?: NodeJS.ProcessEnv;
  /** Opens the store without reading its secrets, and so without redacting them. For when their key is lost. */
  keyless?: boolean;
}

/** On PostgreSQL if `CLAWPROOF_DATABASE_URL` is set, and otherwise on a SQLite file in `home`. */
export async function openEngine(home: string, { env = process.env, keyless }: EngineOptions = {}): Promise<Engine> {
  const keys = new KeyFile(resolve(env.CLAWPROOF_KEY_FILE || join(home, 'secrets.key')));
  const options: StoreOptions = keyless ? {} : { secrets: (db) => secretValues(db, keys) };
  const url = env.CLAWPROOF_DATABASE_URL;
  const store = url
    ? await (await import('./store/postgres.ts')).openPostgresStore(url, options)
    : await openSqliteStore(join(home, 'jobs', 'jobs.db'), options);
  const [registry, scratch] = [join(home, 'projects.yaml'), join(home, 'jobs', 'work')];
  const setups = join(home, 'jobs', 'setups');
  return { store, keys, registry, scratch, setups, [Symbol.asyncDispose]: () => store[Symbol.asyncDispose]() };
}
