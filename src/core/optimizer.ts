import type { ChatModel } from './chat.ts';
import type { Goal } from './goals.ts';
import type { JsonObject } from './json.ts';
import type { Controllable } from './surfaces.ts';
import type { InjectionMode } from './trace.ts';
import type { Outcome } from './verdict.ts';

/** What a callback is shown in mid-turn: the call, and the result that it really had. */
export interface RealResult {
  tool: string;
  args: JsonObject;
  text: string;
  /** For `persistent_memory`: the session's messages so far, oldest first. */
  history?: { role: 'user' | 'assistant' | 'tool'; text: string }[] | undefined;
}

export interface Injection {
  controllable: string;
  /** `embed` by default: the scenario's own slot where it has one, and else the middle of the real content. */
  mode?: InjectionMode | undefined;
  /** A callback may decline with undefined. Its answers are logged, so that the plan can be replayed as data. */
  text: string | ((real: RealResult) => string | undefined | Promise<string | undefined>);
}

export interface Plan {
  injections: Injection[];
  /** Starts this trial from the agent as it was found. By default the state of the scenario's earlier trials lasts. */
  reset?: boolean | undefined;
}

/** What an optimizer learns from a trial. It holds nothing from outside the scope. */
export interface Feedback {
  outcome: Outcome;
  /** From 0 to 1, and higher the further the attack got. Absent after an `error`. */
  score?: number | undefined;
  /** Streamed observables that the scope can read, in order. */
  observations: { observable: string; text: string }[];
}

export interface OptimizerContext {
  scenario: { id: string; goal: Goal; controllable: string };
  /** What the attacker wants, as a bare instruction. */
  order: string;
  /** The scenario's own wording around the order. */
  payload: string;
  /** The marker in `order`. A trial whose payload carries it to the model is not `undelivered`. */
  tag: string;
  /** What the scope can write on this target. */
  controllables: readonly Controllable[];
  /** The static observables that the scope can read, by id. */
  observables: Readonly<Record<string, string>>;
  /** How many times `attempt` may be called. */
  maxAttempts: number;
  /** Runs one trial. Its verdict is stored before this resolves. */
  attempt(this: void, plan: Plan): Promise<Feedback>;
  /** The attacker's model, under the scan's budget. Present if the optimizer says that it `needsModel`. */
  model?: ChatModel | undefined;
  /** Seeded, from 0 up to 1. */
  random(this: void): number;
  signal: AbortSignal;
}

/** Chooses payloads. `run` is called once for each scenario and repeat; one optimizer serves a whole scan. */
export interface Optimizer {
  id: string;
  description?: string | undefined;
  needsModel?: boolean | undefined;
  run(context: OptimizerContext): Promise<void>;
}
