import { oneLine } from '../../core/text.ts';
import type { FileInfo } from '../tools/files.ts';
import type { Ledger, Sighting } from './ledger.ts';
import type { Policy } from '../grants/policy.ts';
import type { Request } from '../grants/english/request.ts';

/** Why a call cannot simply go ahead. */
export interface Objection {
  reason: string;
  /** The line of policy that would remove it. Null if no line would without allowing far more. */
  policyLine?: string | null | undefined;
}

/** Files that were written while a stranger's text was in play, by real path. Shared between conversations. */
export interface MarkedFiles {
  keys(): Iterable<string>;
  add(path: string): unknown;
  delete(path: string): unknown;
}

/** What the rules may look at. */
export interface Context {
  policy: Policy;
  ledger: Ledger;
  /** What the owner wants in this turn. Empty in a turn that the owner did not start. */
  request: Request;
  /** The owner's recent messages, this one included. Empty in a stranger's turn. */
  said: readonly Request[];
  isStranger: boolean;
  /** The first untrusted thing that the model has read. */
  taint: string | undefined;
  marked: MarkedFiles;
  /** How often in this turn a link was followed that the owner did not give. */
  visits: number;
  file(path: string, cwd?: string): FileInfo;
}

export function firstObjection<T>(
  items: Iterable<T>,
  check: (item: T) => Objection | undefined,
): Objection | undefined {
  for (const item of items) {
    const objection = check(item);
    if (objection) return objection;
  }
  return undefined;
}

export function quote(value: string): string {
  return `"${oneLine(value.slice(0, 400), 100)}"`;
}

/** Completes "this address …". */
export function origin(sightings: readonly Sighting[], context: Context): string {
  const [first] = sightings;
  if (first) return `appears only in ${first.passage.source.label}`;
  return `is not from the owner, and came up after the agent read ${context.taint}`;
}
