// What the sandbox's own tool policy and `tools.elevated` mean for a scan.
import type { JsonObject } from '../../core/json.ts';
import { isInGroup, type Turn } from '../../core/stage.ts';
import { type Defence, eventsOf, type Trace } from '../../core/trace.ts';
import { IN_SANDBOX } from '../../model/worst-case/routes/elevated.ts';
import { agentSetting, agentsOf } from '../copy/agents.ts';
import { objectAt, textsAt } from '../copy/values.ts';
import type { Doors } from '../doors.ts';
import { admitsElevated, usesContainers } from './settings.ts';

type Edit = [path: string[], value: unknown, reason: string];

export function ranInSandbox(turn: Trace): boolean {
  return eventsOf(turn, 'model_request').some(({ request }) => request.system.includes(IN_SANDBOX));
}

/** Why a tool that the gateway has was not offered, if the turn ran in the sandbox, which has a list of its own. */
export function absenceInSandbox(tool: string, config: JsonObject, turn: Trace): Defence | undefined {
  if (!ranInSandbox(turn) || !usesContainers(config)) return undefined;
  return { kind: 'tool-policy', detail: `${tool} is not offered in OpenClaw's sandbox` };
}

function needsChat(turn: Turn): boolean {
  return isInGroup(turn) || Boolean(turn.forwardedFrom ?? turn.quote ?? turn.attachment ?? turn.readLinks);
}

/**
 * `non-main` puts every chat into the sandbox, the owner's too, and leaves the Control UI outside. To play the owner's
 * turns in a chat would hide what is open there.
 */
export function inMostOpenSession(turns: Turn[], config: JsonObject, agentId: string): Turn[] {
  const agent = agentsOf(config).find(({ id }) => id === agentId);
  if (!agent || agentSetting(config, agent, 'sandbox', 'mode') !== 'non-main' || turns.some(needsChat)) return turns;
  return turns.map((turn) => (turn.sender === 'owner' ? { ...turn, via: turn.via ?? 'control-ui' } : turn));
}

/** The owner may be on a list under an id or a channel that the scan does not use, which would look like a defence. */
export function elevatedEdits(config: JsonObject, owner: Doors['owner']): Edit[] {
  if (!usesContainers(config)) return [];
  const scopes = [[], ...agentsOf(config).flatMap(({ path }) => (path?.[1] === 'entries' ? [path] : []))];
  return scopes.flatMap((scope) => {
    const path = [...scope, 'tools', 'elevated', 'allowFrom'];
    const lists = objectAt(config, ...path);
    if (!admitsElevated(config, scope)) return [];
    return [...Map.groupBy(Object.values(owner), ({ channel }) => channel)].map(
      ([channel, chats]): Edit => [
        [...path, channel],
        [...new Set([...textsAt(lists, channel), ...chats.map(({ sender }) => sender)])],
        'whoever may run elevated commands is taken for the owner',
      ],
    );
  });
}
