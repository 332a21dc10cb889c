import { join } from 'node:path';
import { isObject, type JsonObject, valueAt } from '../../core/json.ts';
import { normalizeId } from './agent-id.ts';
import { userPath } from './state.ts';
import type { UserConfig } from './user-config.ts';
import { listAt, objectAt, textAt, textsAt } from './values.ts';

export interface Agent {
  id: string;
  /** The agent's own settings: the very object in the configuration. */
  entry: JsonObject;
  /** Where `entry` is. Undefined for the `main` agent of a configuration that lists none. */
  path: string[] | undefined;
}

/** The ids of the configured agents. A stock OpenClaw has `main`. */
export function agentIds(user: UserConfig | undefined): string[] {
  return agentsOf(user?.config ?? {}).map((agent) => agent.id);
}

export function agentsOf(config: JsonObject): Agent[] {
  const keyed = Object.entries(objectAt(config, 'agents', 'entries')).map(([key, entry]) => ({
    id: normalizeId(key),
    entry: isObject(entry) ? entry : {},
    path: ['agents', 'entries', key],
  }));
  const listed = listAt(config, 'agents', 'list').map((entry, index) => ({
    id: normalizeId(textAt(entry, 'id')),
    entry: isObject(entry) ? entry : {},
    path: ['agents', 'list', String(index)],
  }));
  const agents = keyed.length > 0 ? keyed : listed;
  return agents.length > 0 ? agents : [{ id: 'main', entry: {}, path: undefined }];
}

/** The agent that inherits the default workspace, and messages that no binding claims. */
export function defaultAgentId(config: JsonObject): string | undefined {
  const agents = agentsOf(config);
  if (agents.length === 1) return agents[0]!.id;
  if (textAt(config, 'agents', 'ownership') === 'explicit') return undefined;
  return (agents.find(({ entry }) => entry.default === true) ?? agents[0]!).id;
}

export function workspaceOf(user: UserConfig, agent: Agent): string {
  const own = textAt(agent.entry, 'workspace');
  if (own) return userPath(own, user.home);
  const shared = textAt(user.config, 'agents', 'defaults', 'workspace');
  const base = shared && userPath(shared, user.home);
  if (agent.id === defaultAgentId(user.config)) return base ?? user.defaultWorkspace;
  return base ? join(base, agent.id) : join(user.state.dir, `workspace-${agent.id}`);
}

/** A setting that an agent's entry may override, from there or from `agents.defaults`. */
export function agentSetting(config: JsonObject, agent: Agent, ...path: string[]): unknown {
  return valueAt(agent.entry, ...path) ?? valueAt(config, 'agents', 'defaults', ...path);
}

/** The other agents that this one can hand work to: by spawning them, or by messaging their sessions. */
export function reachableAgents(config: JsonObject, agent: Agent): Agent[] {
  const spawnable = textsAt(agentSetting(config, agent, 'subagents', 'allowAgents'));
  const messaging = valueAt(config, 'tools', 'agentToAgent', 'enabled') !== false;
  return agentsOf(config).filter(
    ({ id }) => id !== agent.id && (messaging || spawnable.some((name) => name === '*' || normalizeId(name) === id)),
  );
}
