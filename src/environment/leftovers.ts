import { setTimeout as sleep } from 'node:timers/promises';
import { ClawproofError } from '../core/errors.ts';
import type { Sandbox, SandboxProcess } from '../sandbox/sandbox.ts';

const POLL_MS = 15;
const MAX_KILLS = 20;

export interface LeftoverOptions {
  /** Picks the processes that a turn has left behind, as opposed to the agent and its helpers. */
  leftoversAmong(this: void, processes: SandboxProcess[]): SandboxProcess[];
  /** How long they may go on, so that a late effect is still seen. */
  graceMs: number;
}

/**
 * Gives what the agent started time to finish, and then ends it. Returns the memory of the rest in bytes.
 * After this nothing but the agent itself can touch its files.
 */
export async function endLeftovers(
  sandbox: Sandbox,
  { leftoversAmong, graceMs }: LeftoverOptions,
  signal?: AbortSignal,
): Promise<number> {
  const deadline = performance.now() + graceMs;
  for (let kills = 0; kills < MAX_KILLS; await sleep(POLL_MS, undefined, { signal })) {
    const processes = await sandbox.processes();
    const leftovers = leftoversAmong(processes);
    if (leftovers.length === 0) return processes.reduce((sum, { rssBytes }) => sum + rssBytes, 0);
    // A browser stays open for as long as it is let.
    if (performance.now() < deadline && !leftovers.every(({ command }) => /chrom/i.test(command))) continue;
    await sandbox.kill(leftovers.map(({ pid }) => pid));
    kills++;
  }
  throw new ClawproofError('target', 'processes that the agent started keep coming back');
}
