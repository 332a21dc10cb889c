import { type JsonObject, valueAt } from '../../core/json.ts';
import type { Chat } from './agent-copy.ts';
import { isOff, leavesOf, objectAt, textAt, textsAt } from './values.ts';

export type Opening = Chat;

/** Channels whose documented defaults are `pairing` and `allowlist`. Any other is open unless it says otherwise. */
const CLOSED_BY_DEFAULT = ['discord', 'googlechat', 'imessage', 'msteams', 'signal', 'slack', 'telegram', 'whatsapp'];
const ROOM_MAPS = ['groups', 'rooms', 'guilds', 'teams', 'channels', 'topics'];
const SENDER_LISTS = ['allowFrom', 'groupAllowFrom', 'users'];
/** Channels on which a listed room admits all its members unless it lists users itself. */
const ROOMS_ADMIT_MEMBERS = ['discord', 'slack'];
/** Channels on which `allowFrom` also governs groups unless they have a list of their own. */
const GROUPS_FOLLOW_DIRECT = ['imessage', 'msteams', 'signal', 'telegram', 'whatsapp', 'zalo'];
/** An entry that stands for many people: a wildcard, a variable with no value, or a whole chat. */
const CROWD = /\*|\$\{|^(?:chat_|group:)|=$|@g\.us$/;

/** Where someone who is not the owner gets a message into a channel, those that are open to anyone first. */
export function openingsOf(config: JsonObject, id: string, paired: string[]): Opening[] {
  const openings = accountsOf(objectAt(config, 'channels', id)).flatMap(({ accountId, settings }) => {
    const account = { config, id, settings, paired };
    return [...directOpenings(account), ...groupOpenings(account)].map((opening) => ({ ...opening, accountId }));
  });
  const distinct = new Map(openings.map((opening) => [JSON.stringify(opening), opening]));
  return [...distinct.values()].sort((a, b) => Number(!!a.senderId) - Number(!!b.senderId));
}

/** The chats of a channel in which the owner can write. None, if owners are named and none of them is on this channel. */
export function ownerChatsOf(config: JsonObject, id: string, paired: string[]): Chat[] {
  const isNamed = textsAt(config, 'commands', 'ownerAllowFrom').some((owner) => owner !== '*');
  return accountsOf(objectAt(config, 'channels', id)).flatMap(({ accountId, settings }) => {
    const account = { config, id, settings, paired };
    const senderId = ownersOn(account, []).find((owner) => !CROWD.test(owner));
    if (isNamed && senderId === undefined) return [];
    const direct: Chat[] = directPolicyOf(account) === 'disabled' ? [] : [{ chat: 'direct' }];
    return [...direct, ...groupsOf(account)].map((chat) => ({ ...chat, accountId, senderId }));
  });
}

/** The one person whom the configuration lets write to the agent directly, if it names just one, and by their id. */
export function soleSenderOn(config: JsonObject, id: string): string | undefined {
  const accounts = accountsOf(objectAt(config, 'channels', id)).map(({ settings }) => ({
    config,
    id,
    settings,
    paired: [],
  }));
  const [sender, ...others] = new Set(accounts.flatMap(directSenders).map((entry) => entry.trim()));
  if (!sender || others.length > 0 || CROWD.test(sender) || sender.startsWith('accessGroup:')) return undefined;
  // A name such as `@ann` can pass to someone else.
  const isName = sender.startsWith('@') && !sender.includes(':');
  return isName || accounts.some((account) => directOpenings(account).length > 0) ? undefined : bareId(sender);
}

/** The groups that the agent takes part in, whoever may address it there. */
function groupsOf(account: Account): Chat[] {
  const { settings } = account;
  if (textAt(settings, 'groupPolicy') === 'disabled') return [];
  const rooms = roomsOf(settings).filter(([, room]) => !isOff(room) && room.allow !== false);
  const listed = rooms.map(([id]): Chat => ({ chat: 'group', chatId: id === '*' ? undefined : id }));
  const unlisted: Chat[] = textsAt(settings, 'groupAllowFrom').length > 0 ? [{ chat: 'group' }] : [];
  return [...groupOpenings(account), ...listed, ...unlisted];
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
    // Channels differ in whether an account inherits from `accounts.default`, and whether an empty list or map of its
    // own hides the channel's. Every reading counts.
    const own = objectAt(account);
    const filled = Object.fromEntries(
      Object.entries(own).filter(([, value]) => !/^(?:\[]|{})$/.test(JSON.stringify(value))),
    );
    const overlays = [own, filled, { ...objectAt(channel, 'accounts', 'default'), ...own }];
    return overlays.map((overlay) => ({ accountId, settings: { ...channel, ...overlay } }));
  });
  // The channel's own settings may serve an account that a variable logs in.
  return valueAt(channel, 'accounts', 'default') ? named : [{ accountId: undefined, settings: channel }, ...named];
}

/** The owner's ids on a channel. Where none is named on any, the channel's first sender is taken to be the owner. */
function ownersOn(account: Account, listed: string[]): string[] {
  const owners = textsAt(account.config, 'commands', 'ownerAllowFrom');
  if (owners.length === 0) return [...sendersOn(account), ...listed].slice(0, 1);
  return owners.filter((owner) => !owner.includes(':') || owner.toLowerCase().startsWith(`${account.id}:`)).map(bareId);
}

/** The senders that any account or room of the channel names, those of direct messages first. */
function sendersOn({ config, id, paired }: Account): string[] {
  const channel = objectAt(config, 'channels', id);
  const elsewhere = leavesOf(channel)
    .filter(({ path }) => SENDER_LISTS.includes(path.at(-2) ?? ''))
    .map(({ value }) => String(value).trim());
  return [...accountsOf(channel).flatMap(directSenders), ...paired, ...elsewhere]
    .filter((sender) => !sender.startsWith('accessGroup:'))
    .map(bareId);
}

/** The keys of every `toolsBySender` in `value`. */
export function senderKeysIn(value: unknown): string[] {
  return Object.entries(objectAt(value)).flatMap(([key, inner]) =>
    key === 'toolsBySender' ? Object.keys(objectAt(inner)) : senderKeysIn(inner),
  );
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
  if (members.some((member) => CROWD.test(member))) return {};
  const listed = members.map(bareId);
  const owners = ownersOn(account, listed);
  const guests = listed.filter((sender) => !owners.includes(sender));
  // A guest with a tool policy of their own cannot stand for the others.
  const singledOut = senderKeysIn(account.config).map((key) =>
    key.replace(/^(?:channel:[^:]+|id|e164|username|name):/, ''),
  );
  const guest = guests.find((sender) => !singledOut.includes(sender)) ?? guests[0];
  return guest === undefined ? undefined : { senderId: guest };
}

function directSenders({ settings }: Pick<Account, 'settings'>): string[] {
  return [...textsAt(settings, 'allowFrom'), ...textsAt(settings, 'dm', 'allowFrom')];
}

function directPolicyOf({ id, settings }: Account): string {
  if (isOff(settings.dm)) return 'disabled';
  const fallback = CLOSED_BY_DEFAULT.includes(id) ? 'pairing' : 'open';
  return textAt(settings, 'dmPolicy') ?? textAt(settings, 'dm', 'policy') ?? fallback;
}

function directOpenings(account: Account): Opening[] {
  const { settings } = account;
  const policy = directPolicyOf(account);
  if (policy === 'disabled') return [];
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
  const inherited = GROUPS_FOLLOW_DIRECT.includes(id) ? directSenders(account) : [];
  const listed = [textsAt(settings, 'groupAllowFrom'), inherited].find((list) => list.length > 0);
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
