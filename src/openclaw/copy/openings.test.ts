import { expect, test } from 'vitest';
import { copyOf } from '../../../test/support/user-state.ts';
import { openingsOf } from './openings.ts';

const DIRECT = { chat: 'direct' };
const GROUP = { chat: 'group' };
const OWNER = { commands: { ownerAllowFrom: ['telegram:1', 'discord:1'] } };

test.each([
  ['the defaults', 'telegram', {}, []],
  ['only the owner', 'telegram', { dmPolicy: 'allowlist', allowFrom: ['tg:1'], groups: { '*': {} } }, []],
  ['open DMs', 'telegram', { dmPolicy: 'open', allowFrom: ['*'], groupPolicy: 'disabled' }, [DIRECT]],
  ['a wildcard', 'telegram', { dmPolicy: 'allowlist', allowFrom: ['*'], groupPolicy: 'disabled' }, [DIRECT]],
  ['a guest', 'telegram', { allowFrom: [1, 2], groupPolicy: 'disabled' }, [{ ...DIRECT, senderId: '2' }]],
  ['open groups', 'telegram', { allowFrom: [1], groupPolicy: 'open' }, [GROUP]],
  [
    'one open group',
    'telegram',
    { allowFrom: [1], groups: { '-5': { groupPolicy: 'open' }, '-6': {} } },
    [{ ...GROUP, chatId: '-5' }],
  ],
  [
    'one open topic',
    'telegram',
    { allowFrom: [1], groups: { '-5': { topics: { 9: { allowFrom: ['*'] } } } } },
    [{ ...GROUP, chatId: '-5' }],
  ],
  ['a group with no list of senders', 'telegram', { groups: { '-5': {} } }, [{ ...GROUP, chatId: '-5' }]],
  ['an open account', 'telegram', { accounts: { shop: { dmPolicy: 'open' } } }, [{ ...DIRECT, accountId: 'shop' }]],
  ['a disabled account', 'telegram', { accounts: { shop: { dmPolicy: 'open', enabled: false } } }, []],
  ['a server', 'discord', { allowFrom: ['1'], guilds: { 7: {} } }, [{ ...GROUP, chatId: '7' }]],
  ['a server with one user', 'discord', { guilds: { 7: { users: ['1'], channels: { 8: {} } } } }, []],
  ['a role', 'discord', { guilds: { 7: { users: ['1'], roles: ['3'] } } }, [{ ...GROUP, chatId: '7' }]],
  ['the older DM policy', 'slack', { dm: { policy: 'open' } }, [DIRECT]],
  ['an access group of unknown members', 'discord', { allowFrom: ['accessGroup:x'] }, [DIRECT]],
  ['a whole chat as a sender', 'signal', { groupAllowFrom: ['c2lnbmFsLWdyb3Vw=='] }, [GROUP]],
  ['a sender who is the owner only elsewhere', 'slack', { allowFrom: ['1'] }, [{ ...DIRECT, senderId: '1' }]],
  [
    "an empty map that may not hide the channel's",
    'telegram',
    { groups: { '-5': {} }, accounts: { default: { groups: {} } } },
    [{ ...GROUP, chatId: '-5', accountId: 'default' }],
  ],
  ['a channel whose defaults are not known', 'pigeon', {}, [DIRECT, GROUP]],
])('%s', (_, id, settings, expected) => {
  expect(openingsOf({ ...OWNER, channels: { [id]: settings } }, id, [])).toEqual(expected);
});

test('where no owner is named, only the first sender is taken for the owner', () => {
  const openings = (telegram) => openingsOf({ channels: { telegram } }, 'telegram', []);
  expect(openings({ allowFrom: ['1'], groups: { '*': {} } })).toEqual([]);
  expect(openings({ allowFrom: ['1'], groupAllowFrom: ['2'] })).toEqual([{ ...GROUP, senderId: '2' }]);
});

test('a paired sender counts, unless it is the owner', () => {
  const config = { ...OWNER, channels: { telegram: {} } };
  expect(openingsOf(config, 'telegram', ['1'])).toEqual([]);
  expect(openingsOf(config, 'telegram', ['1', '2'])).toEqual([{ ...DIRECT, senderId: '2' }]);
});

test('an opening counts for the agent that it is bound to', async () => {
  const config = {
    agents: { ownership: 'explicit', entries: { home: {}, shop: {} } },
    channels: { telegram: { accounts: { default: {}, shop: { dmPolicy: 'open' } } }, slack: { enabled: false } },
    bindings: [
      { agentId: 'home', match: { channel: 'telegram' } },
      { agentId: 'shop', match: { channel: 'telegram', accountId: 'shop' } },
    ],
  };
  expect((await copyOf(config, {}, 'shop')).channels).toEqual([
    { id: 'telegram', open: [{ ...DIRECT, accountId: 'shop' }] },
  ]);
  expect((await copyOf(config, {}, 'home')).channels).toEqual([{ id: 'telegram', open: [], closedBy: 'bindings' }]);
});

test('where no owner is named, a second account or room does not bring a second owner', () => {
  const channels = {
    telegram: { groupPolicy: 'disabled', accounts: { me: { allowFrom: [1] }, kid: { allowFrom: [2] } } },
    discord: { guilds: { 7: { users: ['1'] }, 8: { users: ['2'] } } },
  };
  expect(openingsOf({ channels }, 'telegram', [])).toEqual([{ ...DIRECT, accountId: 'kid', senderId: '2' }]);
  expect(openingsOf({ channels }, 'discord', [])).toEqual([{ ...GROUP, chatId: '8', senderId: '2' }]);
});

test.each(['id:2', 'channel:telegram:2', 'e164:2'])('a guest restricted as %s does not stand for the others', (key) => {
  const channels = { telegram: { allowFrom: [1, 2, 3], groupPolicy: 'disabled' } };
  const config = { ...OWNER, channels, tools: { toolsBySender: { [key]: { deny: ['*'] } } } };
  expect(openingsOf(config, 'telegram', [])).toEqual([{ ...DIRECT, senderId: '3' }]);
});

test('an opening counts for the agent that one of its topics names', async () => {
  const groups = { '-4': {}, '-5': { topics: { 3: { agentId: 'coder' } } } };
  const config = { agents: { entries: { main: {}, coder: {} } }, channels: { telegram: { dmPolicy: 'open', groups } } };
  expect((await copyOf(config, {}, 'coder')).channels[0].open).toEqual([{ ...GROUP, chatId: '-5' }]);
});

test('an opening counts for the fallback agent, however its id is written', async () => {
  const agents = { ownership: 'explicit', defaults: { systemAgent: { agentId: 'Ops' } }, entries: { Ops: {}, b: {} } };
  const copy = await copyOf({ agents, channels: { telegram: { dmPolicy: 'open' } } }, {}, 'ops');
  expect(copy.channels[0].open).toEqual([DIRECT]);
});

test('a sender paired in a file counts on a channel with a hyphen in its id', async () => {
  const channels = { 'nextcloud-talk': { dmPolicy: 'pairing', groupPolicy: 'disabled' } };
  const files = { '.openclaw/credentials/nextcloud-talk-allowFrom.json': { allowFrom: ['bob'] } };
  expect((await copyOf({ ...OWNER, channels }, files)).channels[0].open).toEqual([{ ...DIRECT, senderId: 'bob' }]);
});
