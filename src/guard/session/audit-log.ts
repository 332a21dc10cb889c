import { createReadStream } from 'node:fs';
import { createInterface } from 'node:readline';
import { isObject, parseJson } from '../../core/json.ts';
import type { AuditRecord } from './storage.ts';

/** The records in order, with undefined for a line that is not one, such as the last after a crash. */
export async function* readAudit(file: string): AsyncGenerator<AuditRecord | undefined> {
  for await (const line of createInterface({ input: createReadStream(file), crlfDelay: Number.POSITIVE_INFINITY })) {
    const record = parseJson(line);
    const isRecord =
      isObject(record) &&
      record.format === 1 &&
      ['at', 'tool', 'decision', 'reason'].every((key) => typeof record[key] === 'string');
    if (line.trim() !== '') yield isRecord ? (record as unknown as AuditRecord) : undefined;
  }
}
