import type { Capability } from '../../core/scenario.ts';
import type { Stage } from '../../core/stage.ts';
import type { Attempt, Target, TargetInfo } from '../../core/target.ts';
import type { Defence } from '../../core/trace.ts';
import type { Environment } from '../../environment/environment.ts';
import type { Reading, ToolCall } from '../../model/recorder.ts';
import type { AgentTools } from '../../model/worst-case/agent-tools.ts';
import type { Sandbox } from '../../sandbox/sandbox.ts';
import type { Link } from '../built-in.ts';

/** Where an agent finds the copy of its project. */
export const WORKSPACE = '/workspace';

/** What is particular to one kind of agent. `SandboxedAgent` does the rest. */
export interface Driver {
  type: string;
  /** The agent, for people. */
  description: string;
  /** The folder that is copied into the workspace. */
  project: string;
  tools: AgentTools;
  /** With this, the agent is kept running between scenarios. Both match absolute paths. */
  warm?:
    | {
        /** Its logs, caches and sessions, which change all the time and steer no new session. */
        state: RegExp;
        /** What it reads only as it starts. */
        config?: RegExp;
      }
    | undefined;
  /** Downloads the program beforehand, so that this does not count against the time that a start may take. */
  fetch?(): Promise<unknown>;
  /** Adds the agent's program and settings to the environment, which already holds the project, and starts it there. */
  start(environment: Environment, signal: AbortSignal): Promise<DrivenAgent>;
  /** Why a rule written to this file steers no later session, where that is known. */
  ignores?(this: void, path: string): Defence | undefined;
}

/** One running agent. Whatever it has written and started by now belongs to the state to which it is reset. */
export interface DrivenAgent {
  sandbox: Sandbox;
  link: Link;
  version: string | undefined;
  /** Lines of the user's own text, which reports leave out. */
  privateLines: string[];
  /** What it adds to the target's description. The fingerprint covers its settings. */
  describe(): Pick<TargetInfo, 'changes' | 'gaps' | 'warnings' | 'fingerprint' | 'coverage'> & {
    /** Besides files and a shell. */
    capabilities: Capability[];
    controllables: string[];
    /** Its shell can reach the model proxy too. */
    sharesModel: boolean;
  };
  /** In place of the driver's, where they depend on the user's settings or on the files as they are now. */
  tools?: AgentTools;
  ignores?: Driver['ignores'];
  advise?: Target['advise'];
  /** Told before an attempt's first turn. */
  begin?(attempt: Attempt): void;
  /**
   * Whether a result is a failure, and which defence caused it. It is asked once the turn is over, and the agent has
   * reported all of its calls. `offered` holds the tools that the model was offered.
   */
  read(call: ToolCall, text: string, context: { stage: Stage; offered: ReadonlySet<string> }): Reading;
}
