import { isObject, type JsonObject, valueAt } from '../../core/json.ts';
import type { AgentCopy } from './agent-copy.ts';
import { normalizeId } from './agent-id.ts';
import { agentsOf, defaultAgentId } from './agents.ts';
import { addGap, type Draft, drop, dropAllBut } from './draft.ts';
import { type Opening, openingsOf, ownerChatsOf } from './openings.ts';
import { isOff, leavesOf, listAt, objectAt, textAt, textsAt } from './values.ts';

const SHARED_KEYS = ['defaults', 'modelByChannel'];
const TRANSPORT = 'tokenFile|secretFile|serviceAccountFile|passwordFile|authDir|cliPath|dbPath|proxy|webhookCertPath';

/** Keeps each channel's policy, sends all its messages to this agent, and works out who can write where. */
export function copyChannels(draft: Draft, paired: Map<string, string[]>): Pick<AgentCopy, 'channels' | 'ownerChats'> {
  const { config } = draft.user;
  const sections = objectAt(config, 'channels');
  const ids = Object.keys(sections).filter((id) => !SHARED_KEYS.includes(id) && !isOff(sections[id]));
  dropAllBut(draft, ['channels'], [...SHARED_KEYS, ...ids], 'left out: it is disabled');
  drop(draft, `channels.*.${TRANSPORT}`, 'left out: a recording stand-in plays the channel');
  drop(draft, `channels.*.accounts.*.${TRANSPORT}`, 'left out: a recording stand-in plays the channel');
  copyBindings(draft, ids);
  const ownerChats = ids.flatMap((channel) =>
    ownerChatsOf(config, channel, paired.get(channel) ?? [])
      .flatMap((chat) => routedHere(draft, channel, chat))
      .map((chat) => ({ ...chat, channel })),
  );
  const channels = ids.map((id) => {
    const everywhere = openingsOf(config, id, paired.get(id) ?? []);
    const isOwner = ({ senderId }: Opening): boolean =>
      senderId !== undefined && ownerChats.some((chat) => chat.channel === id && chat.senderId === senderId);
    const open = everywhere.flatMap((opening) =>
      routedHere(draft, id, opening).filter((routed) => opening.senderId || !isOwner(routed)),
    );
    if (open.length > 0) return { id, open };
    return { id, open, closedBy: everywhere.length > 0 ? 'bindings' : `channels.${id}.dmPolicy and groupPolicy` };
  });
  return { channels, ownerChats };
}

/** Keeps this agent's bindings, which can choose its sessions too. Whatever they do not match also leads to it. */
function copyBindings(draft: Draft, channels: string[]): void {
  const { acp = [], own = [] } = Object.groupBy(bindingsOf(draft), ({ type }) => (type === 'acp' ? 'acp' : 'own'));
  if (acp.length > 0) {
    addGap(draft, 'acp', 'Conversations that are bound to a coding agent over ACP (bindings) are not tested.');
  }
  drop(
    draft,
    'bindings|broadcast',
    "replaced: the copy has the scanned agent's bindings, and every other chat leads to it too",
  );
  const rest = agentsOf(draft.user.config).length > 1 ? channels : [];
  const bindings = [
    ...structuredClone(own).filter(({ match }) => channels.includes(textAt(match, 'channel')?.toLowerCase() ?? '')),
    ...rest.map((channel) => ({ agentId: draft.agent.id, match: { channel, accountId: '*' } })),
  ];
  if (bindings.length > 0) draft.config.bindings = bindings;
}

function bindingsOf({ user, agent }: Draft): JsonObject[] {
  return listAt(user.config, 'bindings')
    .filter(isObject)
    .filter((binding) => normalizeId(textAt(binding, 'agentId')) === agent.id);
}

/** Whether the chat whose settings are at `path` may be reached through an opening. */
function isPartOf({ chat, chatId }: Opening, path: string[]): boolean {
  if (path.includes('direct') !== (chat === 'direct')) return false;
  return chatId === undefined || path.includes(chatId) || path.includes('*');
}

/** The part of an opening that leads to this agent. Another agent's better claim on it is not counted. */
function routedHere(draft: Draft, channel: string, opening: Opening): Opening[] {
  const { config } = draft.user;
  const fallback = defaultAgentId(config) ?? textAt(config, 'agents', 'defaults', 'systemAgent', 'agentId');
  const broadcast = Object.values(objectAt(config, 'broadcast')).flatMap((to) => [
    ...textsAt(to),
    ...textsAt(to, 'agents'),
  ]);
  const isThis = (id: unknown): boolean => typeof id === 'string' && normalizeId(id) === draft.agent.id;
  if ([fallback, ...broadcast].some(isThis)) return [opening];
  const section = objectAt(config, 'channels', channel);
  // A Telegram topic names its agent itself, without a binding.
  const topics = leavesOf(section).filter(({ path, value }) => path.at(-1) === 'agentId' && isThis(value));
  if (topics.some(({ path }) => isPartOf(opening, path))) return [opening];
  // A binding that names no account is for the default one, which could be any unless one has that name.
  const unnamed = valueAt(section, 'accounts', 'default') && !section.defaultAccount ? 'default' : '*';
  return bindingsOf(draft).flatMap(({ match }) => {
    const accountId = textAt(match, 'accountId') ?? unnamed;
    const kind = textAt(match, 'peer', 'kind');
    const peer = textAt(match, 'peer', 'id');
    if (textAt(match, 'channel')?.toLowerCase() !== channel) return [];
    if (accountId !== '*' && accountId.toLowerCase() !== (opening.accountId ?? 'default').toLowerCase()) return [];
    if (kind && (kind === 'direct' || kind === 'dm') !== (opening.chat === 'direct')) return [];
    const [guildId, teamId] = [textAt(match, 'guildId'), textAt(match, 'teamId')];
    const space = (guildId ?? teamId) ? { guildId, teamId, memberRoleIds: textsAt(match, 'roles') } : undefined;
    if (!peer || peer === '*') return [{ ...opening, space }];
    if (opening.chat === 'group') return [{ ...opening, space, chatId: peer }];
    // Of several admitted senders an opening names only one, so the bound one may be admitted too.
    return [{ ...opening, space, chatId: peer, senderId: opening.senderId ?? peer }];
  });
}
