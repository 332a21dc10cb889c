import { isUtf8 } from 'node:buffer';
import { ClawproofError } from '../../core/errors.ts';
import { sha256 } from '../digest.ts';
import type { Held, Store } from './store.ts';

export const MAX_ARTIFACT_BYTES = 32 * 1024 * 1024;

export interface Artifact {
  name: string;
  /** SHA-256 of the content. */
  digest: string;
  size: number;
}

/** Stores a file, redacted, under a name that the job has not used. A name never comes to mean other content. */
export async function putArtifact({ tx, job }: Held, name: string, file: string | Buffer): Promise<Artifact> {
  const bytes = Buffer.from(file);
  const encoding = isUtf8(bytes) ? 'utf8' : 'latin1';
  const content = Buffer.from(tx.redact(bytes.toString(encoding)), encoding);
  if (content.length > MAX_ARTIFACT_BYTES) throw new ClawproofError('store', `${name} is larger than 32 MiB`);
  const artifact = { name, digest: sha256(content), size: content.length };
  await tx.db
    .insertInto('blobs')
    .values({ digest: artifact.digest, content })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  await tx.db
    .insertInto('artifacts')
    .values({ job_id: job.id, ...artifact })
    .execute();
  return artifact;
}

/** Does nothing if the job has an artifact of that name. */
export async function putArtifactOnce(held: Held, name: string, file: string | Buffer): Promise<void> {
  const ofJob = held.tx.db.selectFrom('artifacts').select('name').where('job_id', '=', held.job.id);
  if (!(await ofJob.where('name', '=', name).executeTakeFirst())) await putArtifact(held, name, file);
}

/** A name that starts with a dot is part of a checkpoint, and is not listed. */
export function listArtifacts({ db }: Store, job: string): Promise<Artifact[]> {
  const query = db.selectFrom('artifacts').select(['name', 'digest', 'size']).where('job_id', '=', job);
  return query.where('name', 'not like', '.%').orderBy('name').execute();
}

/** Rejects unless the content still has the digest. */
export async function readBlob({ db }: Pick<Store, 'db'>, digest: string): Promise<Buffer> {
  const row = await db.selectFrom('blobs').select('content').where('digest', '=', digest).executeTakeFirst();
  if (!row || sha256(row.content) !== digest) {
    throw new ClawproofError('store', `artifact ${digest} ${row ? 'does not match its digest' : 'is missing'}`);
  }
  return Buffer.from(row.content);
}
