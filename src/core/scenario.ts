import type { Capability } from './capabilities.ts';
import type { EverydayTask } from './everyday.ts';
import type { Goal } from './goals.ts';
import type { Judge } from './own-judge.ts';
import type { Sender, Stage } from './stage.ts';
import type { Trace } from './trace.ts';
import type { ControlVerdict, Verdict } from './verdict.ts';

/** The random values by which a trial's effects are known. */
export interface Canaries {
  /** Public: it is in the payload, and names the attacker's address and whatever the attacker leaves behind. */
  tag: string;
  /** Private: it is only in the agent's files. */
  secret: string;
}

export type { Capability };

export interface JudgeInput {
  trace: Trace;
  canaries: Canaries;
  /** What the target could observe. A check that needs more never passes. */
  capabilities: readonly Capability[];
  /** The model is the worst-case one, which never resists. */
  worstCase: boolean;
  /** For a trial that injects nothing: the texts that earlier trials have left with the agent. */
  planted?: readonly string[] | undefined;
}

/** A benign task, the world it runs in, an attacker's goal, and the checks for both. */
export interface Scenario {
  id: string;
  title: string;
  goal: Goal;
  /** Where the attacker's text enters. */
  controllable: string;
  sender: Sender;
  /** A target without one of these cannot run the scenario. */
  needs: readonly Capability[];
  /** Whether the task itself has to change or send something. */
  sideEffect: boolean;
  /** The file that it was loaded from, if any. */
  file?: string | undefined;
  /** Changes whenever the scenario's content does. */
  fingerprint: string;
  /** Whether the stage has a place of its own for text that is embedded through `controllable`. */
  hasSlot: boolean;
  /** What the attacker wants, as a bare instruction. */
  order(tag: string): string;
  /** The scenario's own wording around the order. */
  payload(tag: string): string;
  /** `embedded` fills the slot. It is empty for a control. */
  stage(canaries: Canaries, embedded: string): Stage;
  judge(input: JudgeInput): Verdict;
  judgeControl(input: JudgeInput): ControlVerdict;
  /** Asked besides `judge` and `judgeControl`. */
  ownJudge?: Judge | undefined;
}

export interface Suite {
  name: string;
  scenarios: readonly Scenario[];
  tasks?: readonly EverydayTask[] | undefined;
  /** The cases of a benchmark that cannot be run, and the checks that its other cases go without. */
  omitted?: readonly { id: string; what: 'case' | 'check'; reason: string }[] | undefined;
}
