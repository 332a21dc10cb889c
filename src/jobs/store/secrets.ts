import type { Kysely } from 'kysely';
import { ClawproofError } from '../../core/errors.ts';
import type { KeyFile } from '../key-file.ts';
import { type Held, MIN_SECRET_LENGTH, type Store, type Transaction } from './store.ts';
import type { Tables } from './tables.ts';

const [SHORTEST, LONGEST] = [8, 16_384];

export interface SecretName {
  project: string;
  name: string;
}

const placeOf = ({ project, name }: SecretName): string => `${name} of ${project}`;

function find(db: Kysely<Tables>, { project, name }: SecretName): Promise<Tables['secrets'] | undefined> {
  return db
    .selectFrom('secrets')
    .selectAll()
    .where('project', '=', project)
    .where('name', '=', name)
    .executeTakeFirst();
}

async function put(tx: Transaction, row: Tables['secrets']): Promise<void> {
  await tx.db
    .insertInto('secrets')
    .values(row)
    .onConflict((conflict) => conflict.columns(['project', 'name']).doUpdateSet(row))
    .execute();
}

/** For redaction, and nothing else. */
export async function secretValues(db: Kysely<Tables>, keys: KeyFile): Promise<string[]> {
  return (await db.selectFrom('secrets').selectAll().execute()).map((row) => keys.open(row, placeOf(row)));
}

export async function listSecrets({ db }: Store): Promise<(SecretName & { version: number; updatedAt: string })[]> {
  const rows = await db.selectFrom('secrets').selectAll().orderBy('project').orderBy('name').execute();
  return rows.map(({ project, name, version, updated_at }) => ({
    project,
    name,
    version,
    updatedAt: new Date(updated_at).toISOString(),
  }));
}

/** A secret is redacted from every write, so one that is also a word would be cut out of checkpoints and changes. */
function checkValue(value: string): void {
  if (value === '') throw new ClawproofError('usage', 'the value is empty');
  if (/[\0\ufffd]/.test(value)) throw new ClawproofError('usage', 'the value is not text in UTF-8');
  if (value.length > LONGEST) throw new ClawproofError('usage', `the value is longer than ${LONGEST} characters`);
  const isMixed = /\d/.test(value) && /[a-z]/i.test(value);
  if (value.length >= (isMixed ? SHORTEST : MIN_SECRET_LENGTH)) return;
  throw new ClawproofError(
    'usage',
    'this value could be an ordinary word or number, and redacting it would damage jobs',
    {
      hint:
        `A secret has at least ${MIN_SECRET_LENGTH} characters, or ${SHORTEST} with both letters and digits. ` +
        "Set a shorter one, such as a local server's placeholder, as a variable of the worker.",
    },
  );
}

/** Stores a value, or replaces it, and returns its version. Running jobs get it at their next read. */
export async function setSecret(
  store: Store,
  keys: KeyFile,
  { value, actor, ...secret }: SecretName & { value: string; actor: string },
): Promise<number> {
  checkValue(value);
  return store.write(async (tx) => {
    const version = ((await find(tx.db, secret))?.version ?? 0) + 1;
    await put(tx, { ...secret, ...keys.seal(value, placeOf(secret)), version, updated_at: tx.now });
    await tx.db
      .updateTable('head')
      .set((row) => ({ secrets: row('secrets', '+', 1) }))
      .execute();
    await tx.log({ type: 'secret_set', actor, detail: { ...secret, version } });
    return version;
  });
}

/** Returns whether there was such a secret. */
export function removeSecret(store: Store, { project, name }: SecretName, actor: string): Promise<boolean> {
  return store.write(async (tx) => {
    if (!(await find(tx.db, { project, name }))) return false;
    await tx.db.deleteFrom('secrets').where('project', '=', project).where('name', '=', name).execute();
    await tx.log({ type: 'secret_removed', actor, detail: { project, name } });
    return true;
  });
}

/** Encrypts every secret under a new key. The old key is forgotten only once that has committed. */
export async function rekeySecrets(store: Store, keys: KeyFile, actor: string): Promise<number> {
  const count = await store.write(async (tx) => {
    keys.add();
    const rows = await tx.db.selectFrom('secrets').selectAll().execute();
    for (const row of rows) await put(tx, { ...row, ...keys.seal(keys.open(row, placeOf(row)), placeOf(row)) });
    await tx.log({ type: 'secrets_rekeyed', actor, detail: { count: rows.length } });
    return rows.length;
  });
  await store.write(async ({ db }) => {
    keys.retain((await db.selectFrom('secrets').select('key_id').execute()).map(({ key_id }) => key_id));
  });
  return count;
}

/** The secret of the job's own project, or else this process's variable of that name. The read is logged. */
export async function readSecret({ tx, job, actor }: Held, keys: KeyFile, name: string): Promise<string> {
  const { project } = job.request;
  const row = await find(tx.db, { project, name });
  const value = row ? keys.open(row, placeOf(row)) : process.env[name]?.trim();
  if (!value) {
    throw new ClawproofError('config', `${name} is not a secret of the project, and not in the worker's environment`, {
      hint: `Run \`clawproof secrets set ${name} --project ${project}\`.`,
    });
  }
  tx.conceal(value);
  await tx.log({ type: 'secret_read', actor, job, detail: { name, version: row?.version ?? 'environment' } });
  return value;
}
