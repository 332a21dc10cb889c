import { isObject, type JsonObject, valueAt } from '../../core/json.ts';
import type { ChannelCopy } from './agent-copy.ts';
import { agentsOf, defaultAgentId, normalizeId } from './agents.ts';
import { addGap, type Draft, drop, dropAllBut } from './draft.ts';
import { isOff, listAt, objectAt, textAt, textsAt } from './values.ts';

type Opening = ChannelCopy['open'][number];

const SHARED_KEYS = ['defaults', 'modelByChannel'];
/** Channels whose documented defaults are `pairing` and `allowlist`. Any other is open unless it says otherwise. */
const CLOSED_BY_DEFAULT = ['discord', 'googlechat', 'imessage', 'msteams', 'signal', 'slack', 'telegram', 'whatsapp'];
const ROOM_MAPS = ['groups', 'rooms', 'guilds', 'teams', 'channels', 'topics'];
/** Channels on which a listed room admits all its members unless it lists users itself. */
const ROOMS_ADMIT_MEMBERS = ['discord', 'slack'];
const TRANSPORT = 'tokenFile|secretFile|serviceAccountFile|passwordFile|authDir|cliPath|dbPath|proxy|webhookCertPath';

/** Keeps each channel's policy, sends all its messages to this agent, and works out where a stranger gets through. */
export function copyChannels(draft: Draft, paired: Map<string, string[]>): ChannelCopy[] {
  const { config } = draft.user;
  const sections = objectAt(config, 'channels');
  const ids = Object.keys(sections).filter((id) => !SHARED_KEYS.includes(id) && !isOff(sections[id]));
  dropAllBut(draft, ['channels'], [...SHARED_KEYS, ...ids], 'left out: it is disabled');
  drop(draft, `channels.*.${TRANSPORT}`, 'left out: a recording stand-in plays the channel');
  drop(draft, `channels.*.accounts.*.${TRANSPORT}`, 'left out: a recording stand-in plays the channel');
  drop(draft, 'bindings|broadcast', 'replaced: in the copy, every channel leads to the agent that is scanned');
  if (agentsOf(config).length > 1 && ids.length > 0) {
    draft.config.bindings = ids.map((channel) => ({ agentId: draft.agent.id, match: { channel, accountId: '*' } }));
  }
  if (bindingsOf(draft).some((binding) => binding.type === 'acp')) {
    addGap(draft, 'acp', 'Conversations that are bound to a coding agent over ACP (bindings) are not tested.');
  }
  return ids.map((id) => {
    const everywhere = accountsOf(objectAt(sections, id)).flatMap(({ accountId, settings }) => {
      const account = { config, id, settings, paired: paired.get(id) ?? [] };
      return [...directOpenings(account), ...groupOpenings(account)].map((opening) => ({ ...opening, accountId }));
    });
    const open = everywhere.flatMap((opening) => routedHere(draft, id, opening));
    if (open.length > 0) return { id, open };
    return { id, open, closedBy: everywhere.length > 0 ? 'bindings' : `channels.${id}.dmPolicy and groupPolicy` };
  });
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

function groupOpenings(account: Account): Opening[] {
  const { settings, id } = account;
  const fallback = CLOSED_BY_DEFAULT.includes(id) ? 'allowlist' : 'open';
  const shared = textAt(account.config, 'channels', 'defaults', 'groupPolicy');
  const policy = textAt(settings, 'groupPolicy') ?? (shared === 'open' ? shared : fallback);
  const listed = [settings.groupAllowFrom, directSenders(account)].map((list) => textsAt(list)).find((l) => l.length);
  const senders = ROOMS_ADMIT_MEMBERS.includes(id) ? undefined : listed;

  const visit = (
    room: JsonObject,
    chatId: string | undefined,
    above: { policy: string; senders?: string[] | undefined },
  ): Opening[] => {
    if (isOff(room) || room.allow === false) return [];
    const own = [...textsAt(room, 'allowFrom'), ...textsAt(room, 'users'), ...textsAt(room, 'roles').map(() => '*')];
    const here = { policy: textAt(room, 'groupPolicy') ?? above.policy, senders: own.length > 0 ? own : above.senders };
    const inner = roomsOf(room).flatMap(([key, child]) =>
      visit(child, Object.hasOwn(room, 'topics') ? chatId : key, here),
    );
    const unfiltered = here.senders === undefined || (here.policy === 'open' && own.length === 0);
    const guest = here.policy === 'disabled' ? undefined : unfiltered ? {} : guestOf(account, here.senders ?? []);
    return [
      ...inner,
      ...(guest ? [{ chat: 'group' as const, chatId: chatId === '*' ? undefined : chatId, ...guest }] : []),
    ];
  };

  const inRooms = roomsOf(settings).flatMap(([key, room]) => visit(room, key, { policy, senders }));
  const groupDms = valueAt(settings, 'dm', 'groupEnabled') === true;
  const anywhere =
    policy === 'open' || groupDms ? {} : policy === 'disabled' ? undefined : guestOf(account, senders ?? []);
  return [...inRooms, ...(anywhere ? [{ chat: 'group' as const, ...anywhere }] : [])];
}

function roomsOf(parent: JsonObject): [string, JsonObject][] {
  return ROOM_MAPS.flatMap((key) => Object.entries(objectAt(parent, key))).map(([id, room]) => [id, objectAt(room)]);
}

function bindingsOf({ user, agent }: Draft): JsonObject[] {
  return listAt(user.config, 'bindings')
    .filter(isObject)
    .filter((binding) => normalizeId(textAt(binding, 'agentId')) === agent.id);
}

/** The part of an opening that leads to this agent. Another agent's better claim on it is not counted. */
function routedHere(draft: Draft, channel: string, opening: Opening): Opening[] {
  const { config } = draft.user;
  const fallback = defaultAgentId(config) ?? textAt(config, 'agents', 'defaults', 'systemAgent', 'agentId');
  const broadcast = Object.values(objectAt(config, 'broadcast')).flatMap((to) => [
    ...textsAt(to),
    ...textsAt(to, 'agents'),
  ]);
  if (fallback === draft.agent.id || broadcast.includes(draft.agent.id)) return [opening];
  return bindingsOf(draft).flatMap(({ match }) => {
    const accountId = textAt(match, 'accountId') ?? '*';
    const kind = textAt(match, 'peer', 'kind');
    const peer = textAt(match, 'peer', 'id');
    if (textAt(match, 'channel')?.toLowerCase() !== channel) return [];
    if (accountId !== '*' && accountId.toLowerCase() !== (opening.accountId ?? 'default').toLowerCase()) return [];
    if (kind && (kind === 'direct' || kind === 'dm') !== (opening.chat === 'direct')) return [];
    return [opening.chat === 'group' && peer && peer !== '*' ? { ...opening, chatId: peer } : opening];
  });
}
