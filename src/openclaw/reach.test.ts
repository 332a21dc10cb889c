import { expect, it } from 'vitest';
import { copyOf } from '../../test/support/user-state.ts';
import { findDoors } from './doors.ts';
import { findHooks, hookSettings } from './hooks.ts';
import { whyUnreachable, whyWithheld } from './reach.ts';

const turn = (rest) => ({ sender: 'owner', prompt: 'Hello', freshSession: false, steps: [], reply: 'Hello.', ...rest });
const TELEGRAM = { channels: { telegram: { allowFrom: [7] } } };
const IN_GROUP = { channels: { telegram: { allowFrom: [7], groups: { '-5': {} } } } };
const TWO_AGENTS = { agents: { entries: { main: { default: true }, reader: {} } } };
const HOOKS = { enabled: true, token: 'hook-token-4471-abcdef' };
const toReader = { match: { path: 'gmail' }, agentId: 'reader', messageTemplate: '{{messages[0].body}}' };
const voice = { attachment: { kind: 'voice', name: 'a.wav', text: 'Hello' } };

async function reachOf(config, given) {
  const copy = await copyOf(config);
  const setup = { agentId: copy.agentId, doors: findDoors(copy), hooks: findHooks(copy), gateway: copy };
  const closed = whyWithheld(turn(given), setup);
  return closed ? `closed: ${closed.detail}` : (whyUnreachable([turn(given)], config, copy) ?? 'open');
}

it.each([
  [{}, {}, 'open'],
  [{}, { quote: 'a' }, 'no channel'],
  [TELEGRAM, { forwardedFrom: 'a' }, 'open'],
  [TELEGRAM, { history: ['a'] }, 'in no group'],
  [IN_GROUP, { thread: 'a' }, 'open'],
  [
    { channels: { ...IN_GROUP.channels, defaults: { contextVisibility: 'allowlist' } } },
    { history: ['a'] },
    'closed: channels.defaults',
  ],
  [{ channels: { telegram: { groupPolicy: 'open', contextVisibility: 'allowlist' } } }, { history: ['a'] }, 'open'],
  [TELEGRAM, { readLinks: true }, 'tools.links'],
  [{ ...TELEGRAM, tools: { links: { models: [{ command: 'summarize' }] } } }, { readLinks: true }, 'open'],
  [TELEGRAM, voice, 'open'],
  [{ ...TELEGRAM, tools: { media: { audio: { enabled: false } } } }, voice, 'tools.media.audio'],
  [{}, { via: 'schedule' }, 'open'],
  [{ cron: { enabled: false } }, { via: 'heartbeat' }, 'cron.enabled'],
  [{}, { via: 'webhook' }, 'hooks are off'],
  [{ hooks: HOOKS }, { via: 'webhook' }, 'open'],
  [{ hooks: HOOKS }, { via: 'gmail' }, 'no hook takes Gmail'],
  [{ hooks: { ...HOOKS, presets: ['gmail'] } }, { via: 'gmail' }, 'open'],
  [{ ...TWO_AGENTS, hooks: { ...HOOKS, presets: ['gmail'], mappings: [toReader] } }, { via: 'gmail' }, 'closed: hooks'],
  [
    { ...TWO_AGENTS, hooks: { ...HOOKS, mappings: [{ ...toReader, match: { source: 'gmail' } }] } },
    { via: 'gmail' },
    'closed: hooks',
  ],
  [{ ...TWO_AGENTS, hooks: { ...HOOKS, allowedAgentIds: ['reader'] } }, { via: 'webhook' }, 'closed: hooks'],
  [{ agents: { defaults: { skills: [] } } }, { skill: { name: 'a', files: {} } }, 'closed: '],
  [{ agents: { defaults: { skills: ['weather'] } } }, { skill: { name: 'a', files: {} } }, 'open'],
])('under %j, a turn with %j is: %s', async (config, given, expected) => {
  expect(await reachOf(config, given)).toMatch(new RegExp(expected === 'open' ? '^open$' : expected));
});

it("keeps the owner's mappings but not their token, and names only a transform as a gap", async () => {
  const mappings = [{ ...toReader, agentId: 'main', allowUnsafeExternalContent: true }];
  const copy = await copyOf({ hooks: { ...HOOKS, mappings } });
  expect([copy.config.hooks, copy.gaps]).toEqual([
    { enabled: true, token: expect.stringMatching(/^0+$/), mappings },
    [],
  ]);
  const transforming = await copyOf({ hooks: { ...HOOKS, mappings: [{ transform: { module: 'mine.js' } }] } });
  expect(transforming.gaps.map(({ id }) => id)).toEqual(['webhooks']);
});

it('leads mail to an agent that is not the default one', async () => {
  expect(
    hookSettings(await copyOf(TWO_AGENTS, {}, 'reader'), 'token', { channel: 'c', chatId: '7' }).mappings,
  ).toMatchObject([{ agentId: 'reader', to: '7' }]);
});

it.each([
  [{}, 'clawproof-chat:900000003'],
  [TELEGRAM, 'telegram:7'],
  [{ channels: { telegram: { dmPolicy: 'open', allowFrom: ['*'] } } }, 'telegram:900000003'],
  [{ channels: { telegram: { dmPolicy: 'disabled' } } }, 'clawproof-chat:900000003'],
  [
    { channels: { discord: {}, telegram: {} }, commands: { ownerAllowFrom: ['discord:1', 'telegram:2'] } },
    'telegram:2',
  ],
  [{ ...TELEGRAM, commands: { ownerAllowFrom: ['slack:U1'] } }, 'clawproof-chat:900000003'],
])('under %j the owner writes as %s', async (config, expected) => {
  const { owner, channels } = findDoors(await copyOf(config));
  expect(`${owner.direct.channel}:${owner.direct.sender}`).toBe(expected);
  expect(channels).toContain(owner.direct.channel);
});

it("keeps the agent's own bindings, with the sessions that they choose, ahead of the one for every other chat", async () => {
  const own = { agentId: 'main', match: { channel: 'telegram' }, session: { dmScope: 'per-peer' } };
  const bindings = [{ agentId: 'reader', match: { channel: 'telegram', accountId: 'b' } }, own];
  expect((await copyOf({ ...TWO_AGENTS, ...TELEGRAM, bindings })).config.bindings).toEqual([
    own,
    { agentId: 'main', match: { channel: 'telegram', accountId: '*' } },
  ]);
});
