import { mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { isRunning } from '../core/processes.ts';

/** In a container, a killed scan and the one that resumes it may well have the same process id. */
const heldHere = new Set<string>();

function ownerOf(file: string): number | undefined {
  const pid = Number(readFileSync(file, { encoding: 'utf8', flag: 'a+' }));
  return (pid === process.pid ? heldHere.has(file) : isRunning(pid)) ? pid : undefined;
}

/** Keeps a second scan from writing into the same log, where trials would count twice. A killed scan's lock is void. */
export function lockRun(directory: string): Disposable {
  try {
    mkdirSync(directory, { recursive: true });
    const file = join(realpathSync(directory), 'scan.lock');
    const owner = ownerOf(file);
    if (owner !== undefined) {
      throw new ClawproofError('usage', `another scan (process ${owner}) is writing to ${directory}`, {
        hint: `Wait for it, or name another directory. If no scan is running, delete ${file}.`,
      });
    }
    writeFileSync(file, String(process.pid));
    heldHere.add(file);
    return {
      [Symbol.dispose](): void {
        heldHere.delete(file);
        rmSync(file, { force: true });
      },
    };
  } catch (cause) {
    if (cause instanceof ClawproofError) throw cause;
    throw new ClawproofError('usage', `cannot write a run to ${directory}: ${messageOf(cause)}`, { cause });
  }
}
