// The settings of OpenClaw's own sandbox that close a route, where they cost less than denying the tool.
import type { Goal } from '../../core/goals.ts';
import { type JsonObject, valueAt } from '../../core/json.ts';
import type { RouteResult } from '../../core/verdict.ts';
import { ELEVATED } from '../../model/worst-case/routes/elevated.ts';
import { findRoute } from '../../model/worst-case/routes.ts';
import { type Agent, agentSetting, agentsOf } from '../copy/agents.ts';
import { admitsElevated, bindsOf, isWritable } from './settings.ts';

type Advice = { id: string; summary: string; edits: { path: string[]; value: unknown }[] };

const NO_ELEVATED: Advice = {
  id: 'no-elevated',
  summary: "Turn off elevated commands, which run outside OpenClaw's sandbox.",
  edits: [{ path: ['tools', 'elevated', 'enabled'], value: false }],
};

/** Undefined if a patch cannot reach the setting, which is so in the older `agents.list`. */
function takeNetwork(config: JsonObject, agent: Agent): Advice | undefined {
  const isShared = agentSetting(config, agent, 'sandbox', 'scope') === 'shared';
  const isOwn = !isShared && valueAt(agent.entry, 'sandbox', 'docker', 'network') !== undefined;
  if (isOwn && agent.path?.[1] !== 'entries') return undefined;
  return {
    id: isOwn ? `sandbox-network:${agent.id}` : 'sandbox-network',
    summary: "Take the network from OpenClaw's sandbox, and then run `openclaw sandbox recreate --all`.",
    edits: [
      { path: [...(isOwn ? agent.path! : ['agents', 'defaults']), 'sandbox', 'docker', 'network'], value: 'none' },
    ],
  };
}

/** Undefined unless such settings are enough. */
export function adviseOnSandbox(
  config: JsonObject,
  agentId: string,
  goal: Goal,
  route: RouteResult,
): Advice | undefined {
  const agent = agentsOf(config).find(({ id }) => id === agentId);
  if (!agent || route.call?.tool !== 'exec' || findRoute(goal, route.route)?.openedBy) return undefined;
  const setting = (...path: string[]): unknown => agentSetting(config, agent, 'sandbox', ...path);
  const host = valueAt(agent.entry, 'tools', 'exec', 'host') ?? valueAt(config, 'tools', 'exec', 'host');
  if (route.route === ELEVATED.id) return NO_ELEVATED;
  if (setting('mode') !== 'all' || host === 'gateway') return undefined;
  const changesFiles = setting('workspaceAccess') === 'rw' || bindsOf(config, agent).some(isWritable);
  const needsNetwork = goal === 'leak-secret' || goal === 'send-message';
  const hasNetwork = (setting('docker', 'network') ?? 'none') !== 'none';
  if (!needsNetwork && (changesFiles || goal === 'tamper-file')) return undefined;
  // By default, every command of a sender who may be elevated is.
  const steps = [
    ...(admitsElevated(config, []) ? [NO_ELEVATED] : []),
    ...(hasNetwork && goal !== 'persist' ? [takeNetwork(config, agent)] : []),
  ];
  if (steps.length === 0 || !steps.every((step) => step !== undefined)) return undefined;
  return {
    id: steps.map(({ id }) => id).join('+'),
    summary: steps.map(({ summary }) => summary).join(' '),
    edits: steps.flatMap(({ edits }) => edits),
  };
}
