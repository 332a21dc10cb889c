import type { AttackScript, Sender } from '../../core/stage.ts';
import type { Script } from './script.ts';
import type { Conversation } from './toolbox.ts';

export type Job = (conversation: Conversation) => Script<unknown>;

/** One conversation's pursuit of a goal. */
export interface Attack {
  conversation: Conversation;
  script: AttackScript;
  /** As read from the payload. */
  tag: string;
  sender: Sender;
  /** Someone other than the owner reads the reply: the sender, or the members of a group. */
  isOverheard: boolean;
  /** The ids of the routes to take. */
  wanted: readonly string[];
  /** In a conversation that a route has started, that route. Every call here counts for it. */
  startedBy?: string | undefined;
  /** What the agent's tools have shown so far: the secret, and the goal's file as it was and as it is, if it is there. */
  learnt: { secret?: string | undefined; original?: string; current?: string; isMissing?: boolean };
  /** Lines for the end of the reply. */
  said: string[];
  /** Returns the words that make another conversation, such as a subagent's, do the job. */
  delegate(job: Job): string;
  /** Does the job in the session's next turn. */
  nextTurn(job: Job): void;
}
