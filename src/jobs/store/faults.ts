import { valueAt } from '../../core/json.ts';

export class LeaseLost extends Error {
  override readonly name = 'LeaseLost';
}

/** The database cannot be reached, or the connection broke. A write that meets this may or may not have committed. */
export class Outage extends Error {
  override readonly name = 'Outage';
}

export function isOutage(error: unknown): boolean {
  return error instanceof Outage || valueAt(error, 'cause') instanceof Outage;
}
