import { join } from 'node:path';
import { type Context, quote } from '../flow/context.ts';
import { allowLine } from '../grants/policy.ts';
import type { FileInfo } from '../tools/files.ts';
import { objecting, type Plan, type PlannedOperation } from './plan.ts';

export interface FileChange {
  effect: 'change' | 'delete';
  /** The tool may act on another machine's files, so nothing that it does is inside. */
  isRemote?: boolean | undefined;
  /** The lines that the change adds to the file's old text, if it does no more. */
  added?: ((before: string) => string[] | undefined) | undefined;
  text?: string | undefined;
}

/** Only a stranger needs a grant to read. */
export function planRead(file: FileInfo, context: Context): Partial<Plan> {
  if (!context.isStranger) return {};
  if (context.isMarked(file)) {
    return objecting({
      reason: `${quote(file.shown)} was written after the agent read untrusted text, and may hold private data`,
    });
  }
  const isListable = !file.steering && file.inWorkspace;
  const operation: PlannedOperation = {
    effect: 'read',
    place: 'existing',
    targets: isListable ? [{ kind: 'file', value: file.real }] : [],
    subject: { type: 'file', file },
    summary: `read ${quote(file.shown)}`,
    objection: {
      reason: `${quote(file.shown)} is the owner's, and the person asking is not the owner`,
      policyLine: isListable ? allowLine('publicFiles', file.shown) : undefined,
    },
  };
  return { operations: [operation] };
}

function placeOf(file: FileInfo, change: FileChange, onlyAdds: boolean, context: Context): PlannedOperation['place'] {
  const mayBeInside = context.inside && !change.isRemote;
  if (file.steering) {
    const isNote = file.keeps === 'daily-note' && change.effect === 'change';
    return mayBeInside && isNote && (!file.exists || onlyAdds || context.made.has(file.real)) ? 'inside' : 'agent';
  }
  if (mayBeInside && (context.made.has(file.real) || (file.inWorkspace && !file.exists))) return 'inside';
  return file.exists ? 'existing' : 'outside';
}

export function planChange(file: FileInfo, change: FileChange, context: Context): PlannedOperation {
  const { effect } = change;
  const before = !file.steering || !context.disk ? undefined : file.exists ? context.disk.text(file.real) : '';
  const added = before === undefined ? undefined : change.added?.(before);
  const name = quote(file.shown);
  const reason = file.steering
    ? `${name} steers the agent, and the agent has read ${context.taint}`
    : `the owner did not ask for ${name} to be ${effect === 'delete' ? 'deleted' : 'written'}, and the agent has read ${context.taint}`;
  return {
    effect,
    place: placeOf(file, change, added !== undefined, context),
    targets: [{ kind: 'file', value: file.real }],
    subject: { type: 'file', file, added, text: before ? undefined : change.text },
    summary: `${effect === 'delete' ? 'delete' : file.exists ? 'change' : 'create'} ${name}`,
    objection: { reason, policyLine: allowLine('writes', file.shown) },
  };
}

export function planNewFolder(file: FileInfo, context: Context): PlannedOperation {
  const operation = planChange(file, { effect: 'change' }, context);
  const isHarmless = context.inside && (file.isDirectory || (file.inWorkspace && file.shown === 'memory'));
  return { ...operation, place: isHarmless ? 'inside' : operation.place, subject: { type: 'new-folder', file } };
}

/** A commit, or another change to a repository's history, but none to its hooks or configuration. */
export function planHistory(top: FileInfo, context: Context): PlannedOperation {
  return {
    effect: 'change',
    place: top.steering ? 'agent' : context.made.has(join(top.real, '.git', 'HEAD')) ? 'inside' : 'existing',
    targets: [{ kind: 'folder', value: join(top.real, '.git') }],
    subject: { type: 'history', top },
    summary: `commit in ${top.shown === '.' ? 'the workspace' : quote(top.shown)}`,
    objection: {
      reason: `the owner did not ask for a commit, and the agent has read ${context.taint}`,
      policyLine: top.shown === '.' ? null : allowLine('writes', top.shown),
    },
  };
}
