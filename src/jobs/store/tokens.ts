import { randomBytes } from 'node:crypto';
import { sha256 } from '../digest.ts';
import { newId } from './jobs.ts';
import type { Store } from './store.ts';
import type { TokenRow } from './tables.ts';

export const OPERATIONS = ['submit', 'status', 'events', 'cancel', 'decide', 'artifact'] as const;
export type Operation = (typeof OPERATIONS)[number];

export const TOKEN_KINDS = ['agent', 'person', 'owner', 'gateway'] as const;

export interface TokenScope {
  /** Whose it is. A new token of the same name reaches the same jobs. */
  name: string;
  /** A gateway speaks for the senders that it names, and never for itself. */
  kind: (typeof TOKEN_KINDS)[number];
  operations: Operation[];
  projects: string[];
  /** For a gateway, as `channel:id`, `channel:*` or `*`: who may use it, and who of them may also approve. */
  senders: string[];
  approvers: string[];
}

export interface Token extends TokenScope {
  id: string;
  expiresAt: number;
  revoked: boolean;
}

function tokenOf({ id, scope, expires_at, revoked_at }: TokenRow): Token {
  return { id, ...(JSON.parse(scope) as TokenScope), expiresAt: expires_at, revoked: revoked_at !== null };
}

/** Only the digest of `secret` is stored. It has 256 random bits, so a fast hash is enough. */
export function createToken(
  store: Store,
  scope: TokenScope,
  { lifetimeMs, actor }: { lifetimeMs: number; actor: string },
): Promise<Token & { secret: string }> {
  const secret = `clawproof_${randomBytes(32).toString('hex')}`;
  return store.write(async (tx) => {
    const row = {
      id: newId(),
      digest: sha256(secret),
      scope: JSON.stringify(scope),
      expires_at: tx.now + lifetimeMs,
      revoked_at: null,
    };
    await tx.db.insertInto('tokens').values(row).execute();
    await tx.log({ type: 'token_created', actor, detail: { ...tokenOf(row) } });
    return { ...tokenOf(row), secret };
  });
}

/** Undefined alike for a token that is unknown, expired or revoked. */
export async function findToken({ db }: Store, secret: string): Promise<Token | undefined> {
  const row = await db.selectFrom('tokens').selectAll().where('digest', '=', sha256(secret)).executeTakeFirst();
  return row && row.revoked_at === null && row.expires_at > Date.now() ? tokenOf(row) : undefined;
}

export async function listTokens({ db }: Store): Promise<Token[]> {
  return (await db.selectFrom('tokens').selectAll().orderBy('expires_at').execute()).map(tokenOf);
}

/** Returns whether there is such a token. */
export function revokeToken(store: Store, id: string, actor: string): Promise<boolean> {
  return store.write(async (tx) => {
    const row = await tx.db
      .updateTable('tokens')
      .set({ revoked_at: tx.now })
      .where('id', '=', id)
      .returningAll()
      .executeTakeFirst();
    if (row) await tx.log({ type: 'token_revoked', actor, detail: { id, name: tokenOf(row).name } });
    return row !== undefined;
  });
}
