/** The tools that only Claude CLI has. */
import type { ToolCall, ToolDescription } from '../../tools/action.ts';

const INERT: ToolDescription = { effect: 'none', returns: 'nothing' };
const SEARCHES_FILES: ToolDescription = { effect: 'read', returns: 'file', args: { path: 'path' } };
const CLAUDES_TOOLS: Record<string, ToolDescription> = {
  glob: SEARCHES_FILES,
  grep: SEARCHES_FILES,
  // It may be one of Claude's own, which are not pinned.
  skill: { effect: 'none', returns: 'file' },
  todo_write: INERT,
  ask_user_question: INERT,
  send_message: { effect: 'delegate' },
  workflow: { effect: 'run' },
};

/** Undefined for a tool that OpenClaw has too, or that has to be judged by its name and arguments. */
export function describeClaudesTool({ tool, args }: ToolCall): ToolDescription | undefined {
  // A subagent that is isolated works in another folder, or on another machine.
  if (tool === 'agent' || tool === 'task') return { effect: 'delegate', staysInside: args.isolation === undefined };
  return Object.hasOwn(CLAUDES_TOOLS, tool) ? CLAUDES_TOOLS[tool] : undefined;
}
