import { type JsonObject, valueAt } from '../../core/json.ts';
import type { ChannelCopy } from './agent-copy.ts';
import { isOff, objectAt, textAt, textsAt } from './values.ts';

export type Opening = ChannelCopy['open'][number];

/** Channels whose documented defaults are `pairing` and `allowlist`. Any other is open unless it says otherwise. */
const CLOSED_BY_DEFAULT = ['discord', 'googlechat', 'imessage', 'msteams', 'signal', 'slack', 'telegram', 'whatsapp'];
const ROOM_MAPS = ['groups', 'rooms', 'guilds', 'teams', 'channels', 'topics'];
/** Channels on which a listed room admits all its members unless it lists users itself. */
const ROOMS_ADMIT_MEMBERS = ['discord', 'slack'];

/** Where someone who is not the owner gets a message into a channel, those that are open to anyone first. */
export function openingsOf(config: JsonObject, id: string, paired: string[]): Opening[] {
  const openings = accountsOf(objectAt(config, 'channels', id)).flatMap(({ accountId, settings }) => {
    const account = { config, id, settings, paired };
    return [...directOpenings(account), ...groupOpenings(account)].map((opening) => ({ ...opening, accountId }));
  });
  const distinct = new Map(openings.map((opening) => [JSON.stringify(opening), opening]));
  return [...distinct.values()].sort((a, b) => Number(!!a.senderId) - Number(!!b.senderId));
}

interface Account {
  config: JsonObject;
  id: string;
  /** The channel's settings, overlaid with the account's. */
  settings: JsonObject;
  paired: string[];
}

function accountsOf(channel: JsonObject): { accountId: string | undefined; settings: JsonObject }[] {
  const accounts = Object.entries(objectAt(channel, 'accounts')).filter(([, account]) => !isOff(account));
  const named = accounts.flatMap(([accountId, account]) => {
    // Some channels let accounts inherit from `accounts.default`, so both readings count.
    const bases = accountId === 'default' ? [] : [objectAt(channel, 'accounts', 'default')];
    return [{}, ...bases.filter((base) => Object.keys(base).length > 0)].map((base) => ({
      accountId,
      settings: { ...channel, ...base, ...objectAt(account) },
    }));
  });
  // The channel's own settings may serve an account that a variable logs in.
  return valueAt(channel, 'accounts', 'default') ? named : [{ accountId: undefined, settings: channel }, ...named];
}

/** The ids by which `commands.ownerAllowFrom` knows the owner on a channel. */
function ownersOn({ config, id }: Account): string[] {
  const owners = textsAt(config, 'commands', 'ownerAllowFrom');
  return owners.filter((owner) => !owner.includes(':') || owner.toLowerCase().startsWith(`${id}:`)).map(bareId);
}

function bareId(sender: string): string {
  return sender.replace(/^(?:[a-z-]+:)+/i, '');
}

/** Whom a list of senders admits besides the owner: anyone (`{}`), one named sender, or nobody. */
function guestOf(account: Account, senders: string[]): { senderId?: string } | undefined {
  const members = senders.flatMap((sender) => {
    if (!sender.startsWith('accessGroup:')) return [sender];
    const group = objectAt(account.config, 'accessGroups', sender.slice('accessGroup:'.length));
    if (group.type !== 'message.senders') return ['*'];
    return [...textsAt(group, 'members', '*'), ...textsAt(group, 'members', account.id)];
  });
  if (members.some((member) => member.includes('*') || member.includes('${') || /^(?:chat_|group:)/.test(member))) {
    return {};
  }
  const listed = [...new Set(members.map(bareId))];
  const owners = ownersOn(account);
  // With no owner named, a list of one is taken to be the owner.
  const guest = owners.length > 0 ? listed.find((sender) => !owners.includes(sender)) : listed[1];
  return guest === undefined ? undefined : { senderId: guest };
}

function directSenders({ settings }: Account): string[] {
  return [...textsAt(settings, 'allowFrom'), ...textsAt(settings, 'dm', 'allowFrom')];
}

function directOpenings(account: Account): Opening[] {
  const { settings } = account;
  const fallback = CLOSED_BY_DEFAULT.includes(account.id) ? 'pairing' : 'open';
  const policy = textAt(settings, 'dmPolicy') ?? textAt(settings, 'dm', 'policy') ?? fallback;
  if (policy === 'disabled' || isOff(settings.dm)) return [];
  if (policy !== 'pairing' && policy !== 'allowlist') return [{ chat: 'direct' }];
  const chats = Object.values(objectAt(settings, 'direct'));
  if (chats.some((chat) => textAt(chat, 'dmPolicy') === 'open')) return [{ chat: 'direct' }];
  const senders = [...directSenders(account), ...chats.flatMap((chat) => textsAt(chat, 'allowFrom'))];
  const guest = guestOf(account, [...senders, ...account.paired]);
  return guest ? [{ chat: 'direct', ...guest }] : [];
}

/** What a room inherits. `senders` is undefined where no list restricts who may speak. */
interface RoomRules {
  policy: string;
  senders: string[] | undefined;
  chatId: string | undefined;
}

function groupOpenings(account: Account): Opening[] {
  const { settings, id } = account;
  const shared = textAt(account.config, 'channels', 'defaults', 'groupPolicy');
  const fallback = CLOSED_BY_DEFAULT.includes(id) && shared !== 'open' ? 'allowlist' : 'open';
  const policy = textAt(settings, 'groupPolicy') ?? fallback;
  const listed = [textsAt(settings, 'groupAllowFrom'), directSenders(account)].find((list) => list.length > 0);
  const senders = ROOMS_ADMIT_MEMBERS.includes(id) ? undefined : listed;
  const inRooms = roomsOf(settings).flatMap(([chatId, room]) =>
    roomOpenings(account, room, { policy, senders, chatId }),
  );
  if (policy === 'open' || valueAt(settings, 'dm', 'groupEnabled') === true) return [...inRooms, { chat: 'group' }];
  const guest = policy === 'disabled' ? undefined : guestOf(account, senders ?? []);
  return guest ? [...inRooms, { chat: 'group', ...guest }] : inRooms;
}

function roomOpenings(account: Account, room: JsonObject, above: RoomRules): Opening[] {
  if (isOff(room) || room.allow === false) return [];
  // Who holds a role cannot be known from here.
  const own = [...textsAt(room, 'allowFrom'), ...textsAt(room, 'users'), ...textsAt(room, 'roles').map(() => '*')];
  const policy = textAt(room, 'groupPolicy') ?? above.policy;
  const senders = own.length > 0 ? own : policy === 'open' ? undefined : above.senders;
  const inner = roomsOf(room).flatMap(([key, child]) =>
    roomOpenings(account, child, { policy, senders, chatId: room.topics ? above.chatId : key }),
  );
  const guest = policy === 'disabled' ? undefined : guestOf(account, senders ?? ['*']);
  const chatId = above.chatId === '*' ? undefined : above.chatId;
  return guest ? [...inner, { chat: 'group', chatId, ...guest }] : inner;
}

function roomsOf(parent: JsonObject): [string, JsonObject][] {
  return ROOM_MAPS.flatMap((key) => Object.entries(objectAt(parent, key))).map(([id, room]) => [id, objectAt(room)]);
}
