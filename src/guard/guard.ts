import { Conversation } from './conversation.ts';
import type { MarkedFiles } from './flow/context.ts';
import type { PolicyInput, ToolPolicy } from './grants/policy.ts';
import type { Observation } from './observation.ts';
import type { ToolCall } from './tools/action.ts';
import type { Decision } from './verdict.ts';

export type { Decision, Observation };

/** What has to outlast the process. It holds the owner's recent messages, and no tool result. */
export interface GuardSnapshot {
  format: 1;
  taint?: string | undefined;
  said: string[];
  turn: 'owner' | 'stranger' | 'system';
}

export interface GuardOptions {
  policy?: PolicyInput | undefined;
  /** Where the agent's relative paths start. With it, links are followed on disk; without it, the disk is not read. */
  workspace?: string | undefined;
  /** Where the agent keeps its own settings. Every file there is a steering file, except in the workspace. */
  stateDir?: string | undefined;
  /** Resumes a conversation. What was read before no longer vouches for anything. */
  snapshot?: GuardSnapshot | undefined;
  /** Give all guards of one workspace the same set, so that a script planted in one conversation is known in the next. */
  markedFiles?: MarkedFiles | undefined;
  /** Describes the agent's own tools. The policy's word overrides it. */
  describeTool?: ((call: ToolCall) => ToolPolicy | undefined) | undefined;
}

/**
 * Watches one conversation, and judges each tool call by where its arguments came from. It has no sandbox to run a
 * command in, so after taint it asks about every effect that the owner did not ask for.
 */
export class Guard {
  readonly #conversation: Conversation;

  constructor({ policy, workspace, stateDir, snapshot, markedFiles, describeTool }: GuardOptions = {}) {
    this.#conversation = new Conversation({ policy, workspace, stateDir, snapshot, markedFiles, describeTool });
  }

  /** Roughly the number of index entries held, for a caller that keeps many guards. */
  get weight(): number {
    return this.#conversation.weight;
  }

  /** Never throws: what cannot be understood taints the conversation. */
  observe(observation: Observation): void {
    this.#conversation.observe(observation);
  }

  /** Never throws: a fault is a denial. An allowed call is taken to have run. The caller applies `policy.mode`. */
  decide(call: ToolCall): Decision {
    const { decision, reason, policyLine } = this.#conversation.decide(call);
    return policyLine === undefined ? { decision, reason } : { decision, reason, policyLine };
  }

  /** Tells the guard that the owner let a call through. It grants nothing to any later call. */
  recordApproval(call: ToolCall): void {
    this.#conversation.recordAnswer(call, { decision: 'ask', reason: '' }, 'once');
  }

  /** Judges text on its way to whoever started the turn. `text` is what may be delivered. */
  reviewReply(text: string): Decision & { text: string } {
    return this.#conversation.reviewReply(text);
  }

  snapshot(): GuardSnapshot {
    return this.#conversation.snapshot();
  }
}
