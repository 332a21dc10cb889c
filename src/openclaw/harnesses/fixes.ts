import { type JsonObject, valueAt } from '../../core/json.ts';
import { agentsOf } from '../copy/agents.ts';
import type { Harness } from './harness.ts';

interface Advice {
  id: string;
  summary: string;
  edits: { path: string[]; value: unknown }[];
}

/** OpenClaw's tools whose denial takes a native one away, and that would else be offered in its place. */
export function toolsLike({ native }: Harness, tool: string): string[] {
  const known = native.get(tool);
  const isFileTool = known && 'like' in known && known.like === 'apply_patch';
  return isFileTool ? ['write', 'edit', 'apply_patch'] : ['exec', 'process'];
}

/** Has OpenClaw refuse every native tool. The exec policy knows no senders, so this holds for the owner too. */
export function denyByExecPolicy({ name }: Harness, config: JsonObject, agentId: string): Advice {
  const agents = agentsOf(config);
  const agent = agents.find(({ id }) => id === agentId);
  const isOwn = agent?.path && (agents.length > 1 || valueAt(agent.entry, 'tools', 'exec') !== undefined);
  const path = [...(isOwn && agent.path?.[1] === 'entries' ? agent.path : []), 'tools', 'exec'];
  // OpenClaw refuses `mode` beside the two older keys that it replaces.
  const older = ['security', 'ask'].filter((key) => valueAt(config, ...path, key) !== undefined);
  return {
    id: path.length > 2 ? `exec-mode:deny:${agentId}` : 'exec-mode:deny',
    summary: `Set ${path.join('.')}.mode to "deny", or to "ask" to approve each call: tools.deny does not reach the tools of ${name}. This stops all of them, also those that read files or call your MCP servers.`,
    edits: [{ path: [...path, 'mode'], value: 'deny' }, ...older.map((key) => ({ path: [...path, key], value: null }))],
  };
}
