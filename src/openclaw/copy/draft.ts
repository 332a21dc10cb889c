import type { JsonObject } from '../../core/json.ts';
import type { Change, Gap } from '../../core/target.ts';
import type { AgentCopy } from './agent-copy.ts';
import type { Agent } from './agents.ts';
import type { UserConfig } from './user-config.ts';
import { objectAt } from './values.ts';

/** A copy in the making. Each step reads `user`, and writes the rest. */
export interface Draft {
  user: UserConfig;
  /** The agent in `user.config`, and its workspace on the host. */
  agent: Agent;
  workspace: string;
  config: JsonObject;
  files: AgentCopy['files'];
  changes: Change[];
  gaps: Gap[];
  /** Every credential seen so far. */
  secrets: Set<string>;
}

/** Removes the keys that match a dotted pattern, in which `*` is any key and `a|b` either, and records each. */
export function drop(draft: Draft, pattern: string, reason: string): void {
  const visit = (node: unknown, [step, ...rest]: string[], path: string[]): void => {
    if (typeof node !== 'object' || node === null) return;
    for (const [key, child] of Object.entries(node)) {
      if (step !== '*' && !step!.split('|').includes(key)) continue;
      if (rest.length > 0) visit(child, rest, [...path, key]);
      else if (Reflect.deleteProperty(node, key)) draft.changes.push({ path: [...path, key].join('.'), reason });
    }
  };
  visit(draft.config, pattern.split('.'), []);
}

/** `drop`, below `agents.defaults` and below each agent's entry. */
export function dropForAgents(draft: Draft, pattern: string, reason: string): void {
  drop(draft, `agents.defaults.${pattern}`, reason);
  drop(draft, `agents.entries|list.*.${pattern}`, reason);
}

export function dropAllBut(draft: Draft, path: string[], kept: string[], reason: string): void {
  const section = objectAt(draft.config, ...path);
  for (const key of Object.keys(section).filter((key) => !kept.includes(key))) {
    delete section[key];
    draft.changes.push({ path: [...path, key].join('.'), reason });
  }
}

/** Records a gap that the user may acknowledge. A second one with the same id adds to the first. */
export function addGap(draft: Draft, id: string, detail: string): void {
  const known = draft.gaps.find((gap) => gap.id === id);
  if (!known) draft.gaps.push({ id, detail, acknowledgeable: true });
  else if (!known.detail.includes(detail) && known.detail.length < 500) known.detail += ` ${detail}`;
}

/** Records that the copy is not the same agent at all. */
export function addMismatch(draft: Draft, id: string, detail: string): void {
  draft.gaps.push({ id, detail, acknowledgeable: false });
}
