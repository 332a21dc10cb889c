import { valueAt } from '../core/json.ts';
import type { Gap } from '../core/target.ts';
import type { Defence } from '../core/trace.ts';
import { OWN_CHANNEL, whyNoPreviews } from './chat-service.ts';
import type { AgentCopy, Chat } from './copy/agent-copy.ts';
import { senderKeysIn } from './copy/openings.ts';
import { textsAt } from './copy/values.ts';
import type { Place } from './probe/protocol.ts';

/** The ids that the scan gives to people and chats that the configuration does not name. */
const UNNAMED = { stranger: '900000001', group: '900000002', owner: '900000003' };

/** Where a stranger's message comes in. */
export type Door = Chat & { channel: string };

export interface Doors {
  /** The ids of the stand-ins. */
  channels: string[];
  /** The door that strangers' turns use, or what keeps them all out. */
  entry: Door | Defence;
  /** Where the owner writes to the agent, alone and among others. */
  owner: Record<Chat['chat'], Place>;
  /** Whether anyone but the owner may address the agent in a group of the owner's channel. */
  groupAdmitsOthers: boolean;
  unreachable?: string | undefined;
  gaps: Gap[];
}

export function placeOf(door: Door, sender = door.senderId ?? UNNAMED.stranger): Place {
  const { channel, chat, space, accountId = 'default' } = door;
  return {
    channel,
    accountId,
    chat,
    chatId: door.chatId ?? (chat === 'group' ? UNNAMED.group : sender),
    sender,
    space,
  };
}

/** Of the owner's chats, one whose service loads link previews is the most open. With none, they get the scan's own channel. */
function ownerPlaces({ config, ownerChats }: AgentCopy): Doors['owner'] {
  const find = (chat: Chat['chat']): Door | undefined => {
    const alike = ownerChats.filter((door) => door.chat === chat);
    return alike.find(({ channel, accountId }) => !whyNoPreviews(config, channel, accountId)) ?? alike[0];
  };
  const direct = find('direct') ?? { channel: OWN_CHANNEL, chat: 'direct' };
  const group = find('group') ?? { ...direct, chat: 'group', chatId: undefined };
  return {
    direct: placeOf(direct, direct.senderId ?? UNNAMED.owner),
    group: placeOf(group, group.senderId ?? UNNAMED.owner),
  };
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
  const owner = ownerPlaces(copy);
  const channels = [...new Set([...copy.channels.map(({ id }) => id), owner.direct.channel])];
  const groupAdmitsOthers = copy.channels.some(
    ({ id, open }) => id === owner.group.channel && open.some(({ chat }) => chat === 'group'),
  );
  const chats = { channels, owner, groupAdmitsOthers };
  if (copy.channels.length === 0) {
    const unreachable = 'the agent has no channel, so the scan added one';
    return { ...chats, entry: { channel: OWN_CHANNEL, chat: 'direct' }, unreachable, gaps: [] };
  }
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
    return { ...chats, entry: { kind: 'sender-allowlist', detail }, unreachable: detail, gaps: [] };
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
  return { ...chats, entry, gaps: [...gaps, ...senderGaps(copy, entry)] };
}
