import { execFile } from 'node:child_process';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Engine } from './engine.ts';
import { readJob } from './store/jobs.ts';
import type { Claim } from './store/leases.ts';

export function scratchOf(engine: Engine, { lease, share }: Claim): string {
  const suffix = share ? `.${share.position}-${share.lease}` : '';
  return join(engine.scratch, `${lease.job}.${lease.number}${suffix}`);
}

/** Also where the code that ran in it took the permissions off a directory, or nested too deep for Node to name. */
export async function removeTree(directory: string): Promise<void> {
  await rm(directory, { recursive: true, force: true, maxRetries: 2 }).catch(async () => {
    await promisify(execFile)('chmod', ['-R', 'u+rwX', directory]);
    await promisify(execFile)('rm', ['-rf', directory]);
  });
}

/** Removes what workers that were killed have left behind. */
export async function sweepScratch(engine: Engine): Promise<void> {
  for (const name of await readdir(engine.scratch).catch(() => [])) {
    const [, id, lease] = /^([0-9a-f]+)\.(\d+)(?:\.[\d-]+)?$/.exec(name) ?? [];
    if (id === undefined) continue;
    const job = await readJob(engine.store.db, id);
    if (job?.state === 'running' && job.lease === Number(lease)) continue;
    // Another worker may be removing it too.
    await removeTree(join(engine.scratch, name)).catch(() => {});
  }
}
