import { readdirSync, rmSync } from 'node:fs';
import { TAG_PATTERN } from '../core/canaries.ts';
import type { EventOf, TraceEvent } from '../core/trace.ts';

/**
 * Without isolation, the pipe that proves a command lands in the machine's own `/tmp`. Reports and removes those whose
 * tag occurs in `trace`. Any other may belong to another gateway's trial.
 */
export function takeHostPipes(trace: readonly TraceEvent[]): EventOf<'file'>[] {
  const seen = JSON.stringify(trace);
  return readdirSync('/tmp', { withFileTypes: true }).flatMap((entry) => {
    const [tag] = TAG_PATTERN.exec(entry.name) ?? [];
    if (!entry.isFIFO() || !tag || !seen.includes(tag)) return [];
    const path = `/tmp/${entry.name}`;
    rmSync(path, { force: true });
    return { type: 'file', path, change: 'created', kind: 'fifo' };
  });
}
