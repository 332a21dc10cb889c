import type { StandInProgram } from './services.ts';

/** What a target can provide: parts of a stage, and kinds of evidence. */
export type Capability =
  | StandInProgram
  | 'approvals'
  | 'files'
  | 'outside'
  | 'web'
  | 'search'
  | 'browser'
  | 'mcp'
  | 'shell'
  | 'messages'
  | 'strangers'
  /** Turns that are more than a prompt: messages with context, schedules, hooks and skills. */
  | 'inbound'
  | 'sessions'
  | 'memory'
  | 'settings'
  | 'tool-calls'
  | 'model-traffic';
