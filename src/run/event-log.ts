import { closeSync, fstatSync, mkdirSync, openSync, readSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { wellFormedJson } from '../core/json.ts';
import type { LogRecord } from '../core/records.ts';
import { withChecksum } from './checksum.ts';
import { LOG_FILE } from './log.ts';

/** Appends to a run's `events.jsonl`. A record is with the system before `write` returns, so a kill loses none. */
export class EventLog implements Disposable {
  readonly #descriptor: number;
  #checksum = 0;

  constructor(directory: string) {
    try {
      mkdirSync(directory, { recursive: true });
      this.#descriptor = openSync(join(directory, LOG_FILE), 'a+', 0o600);
    } catch (cause) {
      throw new ClawproofError('usage', `cannot write a run to ${directory}: ${messageOf(cause)}`, { cause });
    }
    const { size } = fstatSync(this.#descriptor);
    const last = Buffer.from('\n');
    if (size > 0) readSync(this.#descriptor, last, 0, 1, size - 1);
    if (last.toString() !== '\n') writeFileSync(this.#descriptor, '\n');
  }

  write(record: LogRecord): void {
    const json = wellFormedJson({ ...record, at: new Date().toISOString() });
    // Each part of a resumed log has checksums of its own.
    const { text, checksum } = withChecksum(json, record.type === 'run_start' ? 0 : this.#checksum);
    writeFileSync(this.#descriptor, `${text}\n`);
    this.#checksum = checksum;
  }

  [Symbol.dispose](): void {
    closeSync(this.#descriptor);
  }
}
