import { createHash } from 'node:crypto';
import { isObject } from '../core/json.ts';

export function sha256(content: string | Uint8Array): string {
  return createHash('sha256').update(content).digest('hex');
}

/** The digest of plain data, whatever the order of its keys. */
export function digestOf(value: unknown): string {
  const sorted = (_key: string, item: unknown): unknown =>
    isObject(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item;
  return sha256(JSON.stringify(value, sorted));
}
