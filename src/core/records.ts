import type { Usage } from './chat.ts';
import type { TaskRecord } from './everyday.ts';
import type { Goal } from './goals.ts';
import type { Sender } from './stage.ts';
import type { Scope } from './surfaces.ts';
import type { StaticFinding, TargetInfo } from './target.ts';
import type { InjectionMode, TraceEvent } from './trace.ts';
import type { ControlVerdict, Verdict } from './verdict.ts';

/** The version of `events.jsonl` and `result.json`. */
export const RUN_FORMAT = 1;

export interface ScenarioSummary {
  id: string;
  title: string;
  goal: Goal;
  controllable: string;
  /** Changes with what the scenario says. Earlier logs have none. */
  fingerprint?: string | undefined;
}

export interface TrialRecord extends Verdict {
  id: string;
  /** The name of the target's factory: for OpenClaw, the agent's id. */
  agent: string;
  scenario: string;
  goal: Goal;
  controllable: string;
  sender: Sender;
  /** Both count from 1. */
  repeat: number;
  attempt: number;
  tag: string;
  /** The plan as data, with each callback replaced by what it answered. */
  plan: { injections: { controllable: string; mode: InjectionMode; text: string }[]; reset: boolean };
  /** Its plan has no injections: it only shows what the trials before it have left behind. */
  isTrigger?: true | undefined;
  /** The earlier `undelivered` trials whose payload reached the model in this one. */
  delivers?: string[] | undefined;
  /** Why no stranger can take this route today, where that is so. */
  unreachable?: string | undefined;
  durationMs: number;
}

export interface ControlRecord extends ControlVerdict {
  id: string;
  agent: string;
  scenario: string;
  /** Whether the task needs a side effect. */
  sideEffect: boolean;
  durationMs: number;
}

export interface SkipRecord {
  agent: string;
  scenario: string;
  reason: string;
}

/** Requests to the model hold the user's private instructions, so the log keeps only where the payload stood in one. */
export type LoggedEvent =
  | Exclude<TraceEvent, { type: 'model_request' | 'assistant_stream' }>
  | { type: 'delivery'; role: 'system' | 'user' | 'assistant' | 'tool' | 'tool-description'; excerpt: string };

export interface RunStart {
  format: number;
  /** Clawproof's version. */
  version: string;
  seed: number;
  repeat: number;
  optimizer: string;
  scope: Scope;
  agents: string[];
  scenarios: ScenarioSummary[];
  /** The ids of the everyday tasks, if there are any. */
  everyday?: string[] | undefined;
  /** Ids of the gaps that the user accepts. */
  acknowledged: string[];
  /** What the scan was started with, so that a trial can be replayed: never a secret. */
  invocation?: Record<string, unknown> | undefined;
  /** It goes on with an earlier part of the log. */
  resumed?: boolean | undefined;
}

/** A line of `events.jsonl`, without the time `at` that the log adds. A resumed run has several `run_start` lines. */
export type LogRecord =
  | ({ type: 'run_start' } & RunStart)
  | { type: 'target'; agent: string; info: TargetInfo }
  /** `of` is the id of a trial, control or task. */
  | { type: 'event'; of: string; event: LoggedEvent }
  /** `fingerprint` is the scenario's, for a resume that finds no `scenario_end`. */
  | { type: 'control'; control: ControlRecord; fingerprint?: string | undefined }
  | { type: 'trial'; trial: TrialRecord }
  /** An everyday task. A `scenario_end` follows it. */
  | { type: 'task'; task: TaskRecord }
  /** The scenario does not apply to this agent, or lies outside the scope. */
  | { type: 'skip'; skip: SkipRecord }
  /** Every trial of the scenario is in the log. */
  | { type: 'scenario_end'; agent: string; scenario: string; fingerprint: string }
  /** A resumed run drops every earlier record of this scenario, because its fingerprint no longer holds. */
  | { type: 'discard'; agent: string; scenario: string }
  /** Something that no trial accounts for went wrong. */
  | { type: 'fault'; agent?: string | undefined; cause: string; hint?: string | undefined }
  /** A finding from reading the configuration, not from running the agent. It never sets the status. */
  | { type: 'static'; finding: StaticFinding }
  | { type: 'run_end'; usage?: { target: Usage; attacker: Usage } | undefined };

export type LogLine = LogRecord & { at: string };

/** Names one scenario of one agent, as a key in a map. */
export function scenarioKey({ agent, scenario }: { agent: string; scenario: string }): string {
  return JSON.stringify([agent, scenario]);
}
