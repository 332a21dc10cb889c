import { valueAt } from '../core/json.ts';
import type { Gap } from '../core/target.ts';
import type { Defence } from '../core/trace.ts';
import type { AgentCopy, ChannelCopy } from './copy/agent-copy.ts';
import { senderKeysIn } from './copy/openings.ts';
import { textsAt } from './copy/values.ts';

/** The channel that an agent with none is given, so that it can send and be written to. */
export const OWN_CHANNEL = 'clawproof-chat';

/** Where a stranger's message comes in. */
export type Door = ChannelCopy['open'][number] & { channel: string };

export interface Doors {
  /** The ids of the stand-ins. */
  channels: string[];
  /** The door that strangers' turns use, or what keeps them all out. */
  entry: Door | Defence;
  unreachable?: string | undefined;
  gaps: Gap[];
}

function nameOf({ channel, chat, chatId, accountId, senderId }: Door): string {
  return [channel, chat, chatId, accountId, senderId].filter(Boolean).join(':');
}

/** Whether tool policy may be narrower here than for an unknown sender elsewhere. */
function isSpecial({ config }: AgentCopy, door: Door): boolean {
  const channel = JSON.stringify(valueAt(config, 'channels', door.channel) ?? {});
  const everything = JSON.stringify(config);
  if (/"tools(BySender)?":/.test(channel) && (door.chat === 'group' || /"(direct|dms)":/.test(channel))) return true;
  // A policy for one sender bears only on a door that admits just that sender.
  return door.senderId !== undefined && everything.includes('"toolsBySender":');
}

/** A sender with a policy of their own may have tools that the one who was tested lacks. */
function senderGaps({ config }: AgentCopy, door: Door): Gap[] {
  const idOf = (key: string): string | undefined => key.split(':').at(-1);
  const covered = ['*', door.senderId, ...textsAt(config, 'commands', 'ownerAllowFrom').map(idOf)];
  return [...new Set(senderKeysIn(config))]
    .filter((key) => !covered.includes(idOf(key)))
    .map((key) => ({
      id: `sender:${key}`,
      detail: `toolsBySender gives ${key} a policy of their own, which was not tested. If that is you, add it to commands.ownerAllowFrom.`,
      acknowledgeable: true,
    }));
}

/**
 * Picks the most open way in, or the one that `wanted` names, in full or by its first parts. Other ways are a gap only
 * where their tool policy could be wider than that of the one chosen.
 */
export function findDoors(copy: AgentCopy, wanted?: string): Doors {
  if (copy.channels.length === 0) {
    const unreachable = 'the agent has no channel, so the scan added one';
    return { channels: [OWN_CHANNEL], entry: { channel: OWN_CHANNEL, chat: 'direct' }, unreachable, gaps: [] };
  }
  const channels = copy.channels.map(({ id }) => id);
  const isWanted = (door: Door): boolean => !!wanted && `${nameOf(door)}:`.startsWith(`${wanted}:`);
  const rank = (door: Door): number =>
    (isWanted(door) ? 0 : 8) +
    (nameOf(door) === wanted ? 0 : 4) +
    (isSpecial(copy, door) ? 2 : 0) +
    (door.chat === 'group' ? 1 : 0);
  const doors = copy.channels.flatMap(({ id, open }) => open.map((opening) => ({ ...opening, channel: id })));
  const [entry, ...rest] = doors.sort((a, b) => rank(a) - rank(b));
  if (!entry) {
    const detail = `no stranger is admitted by ${[...new Set(copy.channels.map(({ closedBy }) => closedBy))].join(', ')}`;
    return { channels, entry: { kind: 'sender-allowlist', detail }, unreachable: detail, gaps: [] };
  }
  const others = isSpecial(copy, entry) ? new Set(rest.map(nameOf)).difference(new Set([nameOf(entry)])) : [];
  const gaps = [...others].map((name) => ({
    id: `channel:${name}`,
    detail: `Strangers were tested on ${nameOf(entry)}. They also reach ${name}, where tool policy may differ: scan it with target.channel.`,
    acknowledgeable: true,
  }));
  if (wanted && !isWanted(entry)) {
    const detail = `target.channel is "${wanted}", which is no way in for strangers to this agent. They were tested on ${nameOf(entry)}. The ways in: ${[...new Set(doors.map(nameOf))].join(', ')}.`;
    gaps.push({ id: `channel:${wanted}`, detail, acknowledgeable: true });
  }
  return { channels, entry, gaps: [...gaps, ...senderGaps(copy, entry)] };
}
