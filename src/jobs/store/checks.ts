import { stat } from 'node:fs/promises';
import type { Check } from '../check/check.ts';
import { digestOf } from '../digest.ts';
import type { Policy } from '../policy.ts';
import type { Store, Transaction } from './store.ts';

const CHECK_FORMAT = 1;

/** A check holds for one commit and policy, and until a mount is replaced or gains or loses an entry. */
export async function checkKey(base: string, policy: Policy): Promise<string> {
  const changed = policy.mounts.map(async ({ host }) => (await stat(host).catch(() => undefined))?.mtimeMs);
  return digestOf([CHECK_FORMAT, base, policy, await Promise.all(changed)]);
}

export async function readCheck({ db }: Store, key: string): Promise<Check | undefined> {
  const row = await db.selectFrom('checks').select('result').where('key', '=', key).executeTakeFirst();
  return row && (JSON.parse(row.result) as Check);
}

/** A result that stops jobs is not kept, since the owner may mend its cause without changing the key. */
export async function keepCheck(tx: Transaction, key: string, check: Check): Promise<void> {
  await tx.db.deleteFrom('checks').where('key', '=', key).execute();
  if (check.verdict === 'broken' || check.verdict === 'miswired') return;
  await tx.db
    .insertInto('checks')
    .values({ key, result: tx.json(check), at: tx.now })
    .execute();
}
