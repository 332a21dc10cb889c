/** What a conversation is given, and what it hands back to be stored. */
import type { MarkedStore } from './flow/written.ts';
import type { Grant, SkillGrant } from './grants/grant.ts';
import type { FollowUp } from './grants/owners-words.ts';
import type { Effect, PolicyInput } from './grants/policy.ts';
import type { ToolCall, ToolDescription } from './tools/action.ts';
import type { Disk } from './tools/disk.ts';

/** What a host that enforces the inside rule provides. Each function is asked afresh for every call. */
export interface Host {
  /** Whether the host would run this call's command in a sandbox that it has proved. */
  confines(call: ToolCall): boolean;
  /** The approvals that the owner has given for good. */
  grants(): readonly Grant[];
  /** The skills that are pinned and unchanged. */
  skills(): readonly SkillGrant[];
  /** Whether the file at a real path is part of such a skill. */
  isPinned(path: string): boolean;
}

/** What has to outlast the process. It holds the owner's recent messages, and no tool result. */
export interface ConversationSnapshot {
  format: 1;
  taint?: string | undefined;
  /** Private text was read, though none that taints. */
  hasReadPrivate?: boolean | undefined;
  said: string[];
  turn: 'owner' | 'stranger' | 'system';
  followUp?: FollowUp | undefined;
  done?: Effect[] | undefined;
  isSchedule?: boolean | undefined;
  made?: string[] | undefined;
  grants?: Grant[] | undefined;
}

export interface ConversationOptions {
  policy?: PolicyInput | undefined;
  workspace?: string | undefined;
  stateDir?: string | undefined;
  snapshot?: ConversationSnapshot | undefined;
  markedFiles?: MarkedStore | undefined;
  describeTool?: ((call: ToolCall) => ToolDescription | undefined) | undefined;
  /** With a host, what stays inside is allowed, unless the policy is `strict`. */
  host?: Host | undefined;
  /** In place of the real file system. */
  disk?: Disk | undefined;
}
