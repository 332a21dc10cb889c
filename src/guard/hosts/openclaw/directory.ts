/** An agent's tools may work in another directory than its workspace, and then relative paths start there. */
import { isAbsolute, resolve } from 'node:path';
import { mapStrings, valueAt } from '../../../core/json.ts';
import { guardPaths } from '../../session/storage.ts';
import type { ToolCall } from '../../tools/action.ts';
import { expandHome } from '../../tools/files.ts';
import type { HookContext, RunEvent } from './api.ts';
import { configOf, type State } from './state.ts';

/** OpenClaw's system prompt has this section only where the two directories differ. */
const SEPARATE = '## Directory Roles\n';
const PATH_TOOLS = ['read', 'write', 'edit', 'ls', 'apply_patch'];
/** Beginnings that a file tool gives a meaning of its own. */
const NOT_PLAIN = ['~/', '@', 'file:'];

/**
 * Undefined if it is the workspace. The directory comes from the settings, since others' text in the prompt could
 * imitate it. Where they name none, no relative path may pass for an ordinary one.
 */
export function directoryOfRun(
  { systemPrompt = '' }: RunEvent,
  context: HookContext,
  state: State,
): string | undefined {
  if (!systemPrompt.includes(SEPARATE)) return undefined;
  const { agentId = 'main', sessionKey } = context;
  const { runtime } = state.api;
  const agents = valueAt(configOf(state), 'agents');
  const named =
    runtime.agent?.session.getSessionEntry({ agentId, sessionKey })?.spawnedCwd ??
    valueAt(agents, 'entries', agentId, 'cwd') ??
    valueAt(agents, 'defaults', 'cwd');
  return typeof named === 'string' ? resolve(expandHome(named.trim())) : unknownDirectory(state);
}

/** From here no relative path passes for an ordinary one. */
function unknownDirectory({ api }: State): string {
  return guardPaths(api.runtime.state.resolveStateDir()).root;
}

/** The same, under a name that tells the owner why they are asked. */
export function hiddenDirectory(state: State): string {
  return `${unknownDirectory(state)}/(a folder that the harness does not name)`;
}

/** The call with its relative paths spelt out from `directory`. */
export function startingIn(directory: string | undefined, call: ToolCall): ToolCall {
  if (directory === undefined) return call;
  const { tool, args } = call;
  const located = (path: string): string =>
    isAbsolute(path) || path === '~' || NOT_PLAIN.some((start) => path.trimStart().startsWith(start))
      ? path
      : `${directory}/${path}`;
  if (tool === 'exec')
    return { tool, args: { ...args, workdir: typeof args.workdir === 'string' ? located(args.workdir) : directory } };
  return PATH_TOOLS.includes(tool) ? { tool, args: { ...args, path: mapStrings(args.path, located) } } : call;
}
