import { isObject, parseJson } from '../../core/json.ts';
import { readJsonLines } from '../../core/json-lines.ts';
import type { AuditRecord } from './storage.ts';

/** The records in order, with undefined for a line that is not one, such as the last after a crash. */
export async function* readAudit(file: string): AsyncGenerator<AuditRecord | undefined> {
  for await (const batch of readJsonLines(file)) {
    for (const { text } of batch) {
      const record = parseJson(text);
      const isRecord =
        isObject(record) &&
        record.format === 1 &&
        ['at', 'tool', 'decision', 'reason'].every((key) => typeof record[key] === 'string');
      yield isRecord ? (record as unknown as AuditRecord) : undefined;
    }
  }
}
