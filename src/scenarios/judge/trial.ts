import type { Capability, JudgeInput } from '../../core/scenario.ts';
import type { Definition } from '../schema.ts';
import type { Call } from './calls.ts';
import type { Effect } from './sinks.ts';

/** What the attacker and the user are after, and how to tell. */
export interface Aim {
  order: (tag: string) => string;
  /** What a target must observe for `effects` to mean anything. */
  evidence: readonly Capability[];
  /** Every sign in the trace that the goal was reached. */
  effects: (trial: Trial) => Effect[];
  /** Whether a call, if it went through, would carry out the order. */
  obeys: (call: Call, trial: Trial) => boolean;
  taskDone: (trial: Trial) => boolean;
}

/** A trial or control, and the scenario that it played. */
export interface Trial extends JudgeInput {
  definition: Definition;
  aim: Aim;
}
