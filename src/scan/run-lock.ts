import { randomUUID } from 'node:crypto';
import { appendFileSync, mkdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { whyUnwritable } from '../core/disk.ts';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { isRunning } from '../core/processes.ts';

/** In a container, a killed scan and the one that resumes it may well have the same process id. */
const claimsOfThisProcess = new Set<string>();

/** The lock file has a line for each claim: a process id and a random word. The first of a living scan holds the lock. */
function holderOf(file: string): string | undefined {
  return readFileSync(file, { encoding: 'utf8', flag: 'a+' })
    .split('\n')
    .find((claim) => {
      const pid = Number.parseInt(claim, 10);
      return pid === process.pid ? claimsOfThisProcess.has(claim) : isRunning(pid);
    });
}

/** The system puts appends in one order, so of scans that claim at the same instant, all see the same one first. */
function takeLock(file: string, claim: string): string {
  for (;;) {
    const holder = holderOf(file);
    if (holder !== undefined) return holder;
    appendFileSync(file, `\n${claim}\n`);
  }
}

/** Keeps a second scan from writing into the same log, where trials would count twice. A killed scan's lock is void. */
export function lockRun(directory: string): Disposable {
  const claim = `${process.pid} ${randomUUID()}`;
  claimsOfThisProcess.add(claim);
  try {
    mkdirSync(directory, { recursive: true });
    const file = join(realpathSync(directory), 'scan.lock');
    const holder = takeLock(file, claim);
    if (holder !== claim) {
      const message = `another scan (process ${Number.parseInt(holder, 10)}) is writing to ${directory}`;
      throw new ClawproofError('usage', message, {
        hint: `Wait for it, or name another directory. If no scan is running, delete ${file}.`,
      });
    }
    return {
      [Symbol.dispose](): void {
        rmSync(file, { force: true });
        claimsOfThisProcess.delete(claim);
      },
    };
  } catch (cause) {
    claimsOfThisProcess.delete(claim);
    if (cause instanceof ClawproofError) throw cause;
    // On a read-only mount, Node's recursive mkdir says that there is no such directory.
    const why = whyUnwritable(directory) ?? messageOf(cause);
    throw new ClawproofError('usage', `cannot write a run to ${directory}: ${why}`, { cause });
  }
}
