import { expect, test } from 'vitest';
import { userWith } from '../../../test/support/user-state.ts';
import { mergePatch } from '../../core/json.ts';
import { combineFixes } from '../fixes.ts';
import { settingsBesideGuard } from './settings.ts';

async function patchFor(config, situation = {}) {
  const all = { meetsStrangers: false, version: '2026.9.6', ...situation };
  const user = await userWith(config);
  const patch = combineFixes(settingsBesideGuard(user, all));
  expect(settingsBesideGuard({ ...user, config: mergePatch(user.config, patch) }, all)).toEqual([]);
  return patch;
}

test.each([
  [{ dmPolicy: 'allowlist', allowFrom: ['4242'] }, ['telegram:4242']],
  [{ allowFrom: [4242] }, ['telegram:4242']],
  [{ accounts: { work: { allowFrom: ['tg:4242'] } } }, ['telegram:4242']],
  [{}, undefined],
  [{ allowFrom: ['4242', '4343'] }, undefined],
  [{ dmPolicy: 'open', allowFrom: ['*'] }, undefined],
  [{ dmPolicy: 'open', allowFrom: ['4242'] }, undefined],
  [{ allowFrom: ['@someone'] }, undefined],
  [{ allowFrom: ['${UNSET}'] }, undefined],
  [{ allowFrom: ['accessGroup:family'] }, undefined],
  [{ groupAllowFrom: ['4242'] }, undefined],
  [{ enabled: false, allowFrom: ['4242'] }, undefined],
])('takes the owner from %j only if nobody else could be meant', async (telegram, owners) => {
  expect((await patchFor({ channels: { telegram } })).commands?.ownerAllowFrom).toEqual(owners);
});

test('leaves a list of owners alone', async () => {
  const config = { commands: { ownerAllowFrom: ['discord:1'] }, channels: { telegram: { allowFrom: ['4242'] } } };
  expect((await patchFor(config)).commands).toBeUndefined();
});

test.each([
  [undefined, { enabled: 'auto', executor: 'quickjs' }],
  [true, { enabled: true, executor: 'quickjs' }],
  [{ enabled: true, timeoutMs: 500 }, { executor: 'quickjs' }],
  [false, undefined],
])('code mode %j keeps its activation', async (codeMode, wanted) => {
  expect((await patchFor({ tools: { codeMode } })).tools?.codeMode).toEqual(wanted);
});

test("mends an agent's own executor, and sets none for an OpenClaw that may not know the key", async () => {
  const config = { agents: { entries: { coder: { tools: { codeMode: { enabled: true, executor: 'node' } } } } } };
  expect((await patchFor(config)).agents.entries.coder.tools.codeMode).toEqual({ executor: 'quickjs' });
  expect(await patchFor(config, { version: '2026.6.11' })).toEqual({});
});

test('turns previews off, and separates conversations only where strangers write', async () => {
  const config = { channels: { telegram: {}, signal: {} }, tools: { codeMode: false } };
  const channels = { telegram: { linkPreview: false } };
  expect(await patchFor(config)).toEqual({ channels });
  expect(await patchFor(config, { meetsStrangers: true })).toEqual({
    channels,
    session: { dmScope: 'per-channel-peer' },
  });
});
