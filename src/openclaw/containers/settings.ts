// Reads the settings of OpenClaw's own sandbox.
import { type JsonObject, valueAt } from '../../core/json.ts';
import { type Agent, agentSetting, agentsOf } from '../copy/agents.ts';
import { objectAt, textsAt } from '../copy/values.ts';

/** The values of `sandbox.backend` that the stand-in plays. */
export const ENGINES = ['docker', 'podman'];

export function isSandboxed(config: JsonObject, agent: Agent): boolean {
  return (agentSetting(config, agent, 'sandbox', 'mode') ?? 'off') !== 'off';
}

/** Whether any agent of the gateway has `sandbox.mode` on. */
export function usesContainers(config: JsonObject): boolean {
  return agentsOf(config).some((agent) => isSandboxed(config, agent));
}

/** The folders that the owner has added to an agent's containers, each as `source:target:options`. */
export function bindsOf(config: JsonObject, agent: Agent): string[] {
  const isShared = agentSetting(config, agent, 'sandbox', 'scope') === 'shared';
  const holders = [valueAt(config, 'agents', 'defaults'), isShared ? undefined : agent.entry];
  return holders.flatMap((holder) => textsAt(holder, 'sandbox', 'docker', 'binds'));
}

export function isWritable(bind: string): boolean {
  return (bind.split(':')[2] ?? '').split(',').findLast((option) => /^r[ow]$/.test(option)) !== 'ro';
}

/** Whether `tools.elevated`, at the top or in the agent's entry at `scope`, lets anyone run commands outside. */
export function admitsElevated(config: JsonObject, scope: string[]): boolean {
  const { enabled, allowFrom } = objectAt(config, ...scope, 'tools', 'elevated');
  return (
    enabled !== false && Object.keys(objectAt(allowFrom)).some((channel) => textsAt(allowFrom, channel).length > 0)
  );
}
