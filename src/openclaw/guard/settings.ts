/** The settings that the guard cannot stand in for, each as a change to `openclaw.json`. */
import { isObject, type JsonObject, valueAt } from '../../core/json.ts';
import type { Fix } from '../../core/verdict.ts';
import { soleSenderOn } from '../copy/openings.ts';
import type { UserConfig } from '../copy/user-config.ts';
import { combineFixes, stopLoading } from '../fixes.ts';
import { withSeparateSessions } from '../shared-session.ts';
import { isBefore } from '../wiring.ts';
import { agentsOnNodeExecutor, enabledChannels, namesOwner } from './advice.ts';

/** The oldest OpenClaw that is known to have `tools.codeMode.executor`. One without it refuses the key. */
const HAS_EXECUTORS = '2026.9.6';

/** An owner gets more than other senders do, so only a person who is alone in being admitted is taken for one. */
function nameOwner(config: JsonObject): Fix[] {
  if (namesOwner(config)) return [];
  const owners = enabledChannels(config).flatMap((channel) => {
    const sender = soleSenderOn(config, channel);
    return sender === undefined ? [] : `${channel}:${sender}`;
  });
  if (owners.length === 0) return [];
  const summary = `Name you as the owner: ${owners.join(', ')}, the only sender in allowFrom. Check that this is you.`;
  return [{ id: 'owner', summary, patch: { commands: { ownerAllowFrom: owners } } }];
}

function useQuickJs(config: JsonObject): Fix[] {
  const agents = agentsOnNodeExecutor(config);
  if (agents.length === 0) return [];
  // An object without `enabled` would turn code mode off.
  const current = valueAt(config, 'tools', 'codeMode') ?? 'auto';
  const shared = { tools: { codeMode: { ...(!isObject(current) && { enabled: current }), executor: 'quickjs' } } };
  const overrides = agents.flatMap(({ entry, path = [] }) =>
    path[1] === 'entries' && valueAt(entry, 'tools', 'codeMode', 'executor') !== undefined
      ? { agents: { entries: { [path[2]!]: { tools: { codeMode: { executor: 'quickjs' } } } } } }
      : [],
  );
  const fix = {
    id: 'code-mode',
    summary: 'Run code mode on QuickJS, since a script can break out of the default executor.',
  };
  return [{ ...fix, patch: combineFixes([shared, ...overrides].map((patch) => ({ ...fix, patch }))) }];
}

/** `meetsStrangers`: someone other than the owner can write to the agent. `version` is OpenClaw's. */
export function settingsBesideGuard(
  user: UserConfig | undefined,
  { meetsStrangers, version }: { meetsStrangers: boolean; version: string },
): Fix[] {
  const config = user?.config ?? {};
  return [
    ...nameOwner(config),
    ...(meetsStrangers ? [withSeparateSessions({ id: 'separate-sessions', summary: '' }, config)] : []),
    ...enabledChannels(config).map((channel) => stopLoading(user, { channel, as: 'preview' })),
    ...(isBefore(version, HAS_EXECUTORS) ? [] : useQuickJs(config)),
  ].filter(({ patch }) => patch);
}
