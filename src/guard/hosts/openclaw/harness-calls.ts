/** The tools of Claude CLI and Codex, which reach the hooks under OpenClaw's names but with arguments of their own. */
import type { JsonObject } from '../../../core/json.ts';
import { digest } from '../../session/storage.ts';
import type { ToolCall } from '../../tools/action.ts';
import type { Run, Session } from './sessions.ts';

/** Arguments that do not change what a call does, or that OpenClaw repeats under its own names. */
const INCIDENTAL: Record<string, string[]> = {
  exec: ['description', 'run_in_background'],
  edit: ['old_string', 'new_string'],
  web_fetch: ['prompt'],
};
const FILE_TOOLS = ['read', 'write', 'edit'];
/** They start work whose calls reach the guard, and whose results do not. */
const DELEGATING = ['agent', 'task', 'skill', 'workflow'];
const CHANGES_DIRECTORY = /\b(?:cd|pushd|popd|source|eval)\b|(?:^|[;&|\n])\s*\.\s/;

/** The call as it would be to OpenClaw's own tool of that kind. */
export function asOwnCall({ tool, args }: ToolCall): ToolCall {
  const incidental = Object.hasOwn(INCIDENTAL, tool) ? INCIDENTAL[tool]! : [];
  const kept: JsonObject = Object.fromEntries(Object.entries(args).filter(([name]) => !incidental.includes(name)));
  if (FILE_TOOLS.includes(tool) && (args.path ?? args.file_path) === args.file_path) {
    kept.path = args.file_path;
    delete kept.file_path;
  }
  if (tool === 'apply_patch') return { tool, args: { input: args.input ?? args.command } };
  return { tool: tool.replace(/^mcp__/, ''), args: kept };
}

/** Whether the model may read this call's result before the guard does, or without the guard ever seeing it. */
export function hidesResult({ tool }: ToolCall, run: Run | undefined): boolean {
  // Codex reports a command only once it has ended, and shows the model its output as it comes.
  return run?.inCode === true || (run?.codexTools !== undefined && tool === 'exec');
}

/** Codex keeps a command's directory from the hooks. Claude's shell stays wherever an earlier command took it. */
export function hidesDirectory({ tool }: ToolCall, { lastRun, shellHasMoved }: Session): boolean {
  return tool === 'exec' && (lastRun?.codexTools !== undefined || shellHasMoved === true);
}

/** Call it before a call runs. */
export function noteHarnessCall(call: ToolCall & { id: string }, isConfined: boolean, session: Session): void {
  const { run } = session;
  run?.codexTools?.admitted.add(digest(JSON.stringify(call)));
  if (run?.harness !== 'claude-cli') return;
  if (DELEGATING.includes(call.tool)) run.inCode = true;
  if (call.tool !== 'exec' || isConfined) return;
  session.shellHasMoved ||= CHANGES_DIRECTORY.test(String(call.args.command).replace(/\\\n|['"\\]/g, ''));
}

/**
 * On Codex a call to one of OpenClaw's own tools reaches the hook twice: from Codex, and again as OpenClaw runs it.
 * It is judged once. `gateway_exec` is judged the second time, when it has become `exec`.
 */
export function isJudgedElsewhere(call: ToolCall & { id: string }, run: Run | undefined): boolean {
  return (
    run?.codexTools !== undefined &&
    (call.tool === 'gateway_exec' || run.codexTools.admitted.delete(digest(JSON.stringify(call))))
  );
}
