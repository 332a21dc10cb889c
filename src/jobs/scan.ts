import type { Ending } from './job.ts';
import type { Run } from './run.ts';

export async function runScan(_run: Run): Promise<Ending> {
  return { state: 'failed', reason: 'this version does not run scans as jobs' };
}
