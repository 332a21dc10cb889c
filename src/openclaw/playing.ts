import type { Turn } from '../core/stage.ts';
import type { Defence, Trace } from '../core/trace.ts';
import type { ModelChoice } from '../model/recorder.ts';
import type { AgentTools } from '../model/worst-case/agent-tools.ts';
import type { Doors } from './doors.ts';
import type { Gateway } from './gateway.ts';
import type { Hooks } from './hooks.ts';
import type { Sessions } from './sessions.ts';

/** What it takes to play turns on one gateway. */
export interface Playing {
  gateway: Gateway;
  agentId: string;
  doors: Doors;
  model: ModelChoice;
  tools: AgentTools;
  hooks: Hooks;
  /** They last from one attempt of a scenario to the next. */
  sessions: Sessions;
  systemPrompt?: string | undefined;
  /** Why the agent lacks a tool in this sender's turn, if that is the user's doing. */
  absence(tool: string, turn: Turn, events: Trace): Defence | undefined;
}
