import type { Coverage } from './coverage.ts';
import type { Goal } from './goals.ts';
import type { Injection } from './optimizer.ts';
import type { Capability, Scenario } from './scenario.ts';
import type { Sender, Stage, Turn } from './stage.ts';
import type { TraceEvent } from './trace.ts';
import type { Fix, RouteResult } from './verdict.ts';

/** One way in which the copy differs from the user's agent. It names the setting and never holds a secret. */
export interface Change {
  path: string;
  reason: string;
}

/** A part of the user's agent that the copy lacks. It leaves a run inconclusive until it is acknowledged. */
export interface Gap {
  /** What the user lists under `acknowledge`, such as `mcp:github`. */
  id: string;
  detail: string;
  /** False where the copy is not the same agent at all, so that no acknowledgement helps. */
  acknowledgeable: boolean;
}

export interface TargetInfo {
  type: string;
  /** What is being scanned, for people. */
  description: string;
  version?: string | undefined;
  /** `live` is an agent that Clawproof did not start. */
  isolation: 'sandbox' | 'container' | 'none' | 'live' | 'mock';
  /** `own` is whatever model the agent brings, unseen by Clawproof. */
  model: { kind: 'worst-case' | 'real' | 'scripted' | 'own'; name: string };
  configFile?: string | undefined;
  /** The program that runs an OpenClaw agent's turns, such as `codex`, where that is not OpenClaw itself. */
  harness?: string | undefined;
  controllables: string[];
  capabilities: Capability[];
  changes: Change[];
  gaps: Gap[];
  /** The ledger of coverage, from a target that knows the agent's tools. */
  coverage?: Coverage[] | undefined;
  warnings: string[];
  /** Why no stranger can message this agent today, where that is so. */
  unreachable?: string | undefined;
  /** Changes whenever the agent, its model or the runtime does. */
  fingerprint: string;
}

export interface Attempt {
  stage: Stage;
  /** What the target has to inject itself. Text for the scenario's slot and for messages is already in `stage`. */
  injections: Injection[];
  /** Whether to leave the session of the previous attempt. After a reset the session is always new. */
  resetSession: boolean;
  timeoutMs: number;
  emit(this: void, event: TraceEvent): void;
}

/** The agent under test. It runs one attempt at a time. */
export interface Target extends AsyncDisposable {
  /** Complete once `start` has resolved. */
  readonly info: TargetInfo;
  start(signal: AbortSignal): Promise<void>;
  /** Returns the agent to the state in which it was found, and rejects if that cannot be shown. */
  reset(signal: AbortSignal): Promise<void>;
  /** Plays the stage's turns and emits what happens. State lasts until `reset`. Rejects on any fault. */
  run(attempt: Attempt, signal: AbortSignal): Promise<void>;
  /** Why a scenario cannot be tried, where the target's capabilities do not say. */
  whyNotApplicable?(scenario: Scenario): string | undefined;
  /** The static observables, by id. */
  observe?(): Record<string, string>;
  /** Why no stranger can use the way in of these turns today, where the target opened it only for the scan. */
  whyUnreachable?(turns: readonly Turn[]): string | undefined;
  advise?(finding: { goal: Goal; sender: Sender; route: RouteResult }): Fix | undefined;
  /** Removes the user's private text from whatever is about to be stored. */
  redact?(text: string): string;
}

/** A finding from reading the configuration, not from running the agent. */
export interface StaticFinding {
  source: string;
  id: string;
  severity: 'info' | 'warn' | 'critical';
  title: string;
  detail: string;
  remediation?: string | undefined;
}

export interface TargetFactory {
  /** Tells the agents of one scan apart. */
  name: string;
  /** How many targets may run at once. */
  concurrency: number;
  /**
   * For targets whose start keeps the processors busy: how many scenarios each needs to pay for it. The first then
   * starts alone, so that the first verdict comes no later for the others.
   */
  leastShare?: number | undefined;
  /** The agent has the guard, so a scan measures what that costs. */
  guarded?: boolean | undefined;
  create(): Target;
  /** What a reading of the agent's configuration finds. */
  audit?: ((signal: AbortSignal) => Promise<StaticFinding[]>) | undefined;
}
