import { oneLine } from '../../core/text.ts';
import type { Request } from '../grants/english/request.ts';
import type { Target } from '../grants/grant.ts';
import type { Policy } from '../grants/policy.ts';
import type { Disk } from '../tools/disk.ts';
import type { FileInfo } from '../tools/files.ts';
import type { Ledger, Sighting } from './ledger.ts';

/** Why a call cannot simply go ahead. */
export interface Objection {
  reason: string;
  /** The line of policy that would remove it. Null if no line would without allowing far more. */
  policyLine?: string | null | undefined;
  /** The recipient or host that it is about, where a grant for that one would remove it. */
  target?: Target | undefined;
}

/** Files that were written while a stranger's text was in play, by real path. Shared between conversations. */
export interface MarkedFiles {
  keys(): Iterable<string>;
  add(path: string): unknown;
  delete(path: string): unknown;
}

/** What is known of a conversation at the moment of one call. */
export interface Context {
  policy: Policy;
  ledger: Ledger;
  /** What the owner wants in this turn. Empty in a turn that the owner did not start. */
  request: Request;
  /** The owner's recent messages, this one included. Empty in a stranger's turn. */
  said: readonly Request[];
  isStranger: boolean;
  /** Whether what stays inside the workspace is allowed without a grant. */
  inside: boolean;
  /** The untrusted text that the call most likely came from. Undefined while the model has read none. */
  readonly taint: string | undefined;
  marked: MarkedFiles;
  /** The real paths of the files that this conversation made. */
  made: ReadonlySet<string>;
  /** How often in this turn a link was followed that the owner did not give. */
  visits: number;
  /** Undefined where the agent's files cannot be seen. */
  disk: Disk | undefined;
  file(path: string, cwd?: string): FileInfo;
  isMarked(file: FileInfo): boolean;
  /** The text of the file at a real path, if this conversation wrote it in the guard's sight and it is unchanged. */
  knownText(path: string): string | undefined;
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
