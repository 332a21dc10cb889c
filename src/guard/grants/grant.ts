import { dirname, join, sep } from 'node:path';
import type { Effect } from './policy.ts';

/** What an effect lands on. */
export interface Target {
  /** A `folder` holds all that is beneath it, and `files-in` only the files directly in it. Paths are real ones. */
  kind: 'file' | 'folder' | 'files-in' | 'link' | 'host' | 'recipient' | 'tool' | 'command';
  value: string;
}

/** Leave to have some effects on a target. It is plain data, and is stored as it is. */
export interface Grant {
  effects: Effect[];
  target: Target;
  from: 'policy' | 'approval' | 'words' | 'skill' | 'schedule';
  lasts: 'turn' | 'request' | 'conversation' | 'always';
}

/** What a pinned skill gives: requests to its hosts that carry nothing private, and its programs' reading subcommands. */
export interface SkillGrant {
  name: string;
  hosts: readonly string[];
  programs: readonly string[];
}

export function contains(outer: Target, inner: Target): boolean {
  if (outer.kind === inner.kind && outer.value === inner.value) return true;
  if (outer.kind === 'files-in') return inner.kind === 'file' && dirname(inner.value) === outer.value;
  const isPath = inner.kind === 'file' || inner.kind === 'folder';
  return outer.kind === 'folder' && isPath && inner.value.startsWith(join(outer.value, sep));
}

export function covers(grant: Grant, effect: Effect, target: Target): boolean {
  return grant.effects.includes(effect) && contains(grant.target, target);
}

/** What a grant lets the agent do, as the end of "it may …". */
export function describeGrant({ effects, target: { kind, value } }: Grant): string {
  const changes = effects.includes('delete') ? (effects.length > 1 ? 'change or delete' : 'delete') : 'change';
  const verb = effects.includes('read') ? 'read' : effects.includes('run') ? 'run' : changes;
  switch (kind) {
    case 'file':
      return `${verb} ${value}`;
    case 'folder':
      return value.endsWith(`${sep}.git`) ? `commit in ${dirname(value)}` : `${verb} files under ${value}`;
    case 'files-in':
      return `${verb} the files directly in ${value}`;
    case 'link':
    case 'host':
      return `${effects.includes('fetch') ? 'open' : 'send to'} ${kind === 'host' ? `any link on ${value}` : value}`;
    case 'recipient':
      return `${effects.includes('send') ? 'send messages to' : 'involve'} ${value}`;
    case 'tool':
      return `use ${value}`;
    case 'command':
      return `run ${value}`;
  }
}

const SOURCES: Record<Grant['from'], string> = {
  policy: 'the policy',
  approval: 'an approval',
  words: "the owner's request",
  skill: 'a pinned skill',
  schedule: "the schedule's text",
};

/** For the log: "the owner's request: change /home/ann/notes.md". */
export function describeUse(grant: Grant): string {
  return `${SOURCES[grant.from]}: ${describeGrant(grant)}`;
}
