import { expect, test } from 'vitest';
import { adviceFor } from './advice.ts';

const SOUND = { commands: { ownerAllowFrom: ['signal:+15550100'] }, tools: { codeMode: false } };

test.each([undefined, [], ['*']])('with the owners %j, it says what to set for each channel', (ownerAllowFrom) => {
  const channels = { defaults: {}, signal: {}, slack: { enabled: false }, discord: {} };
  expect(adviceFor({ ...SOUND, channels, commands: { ownerAllowFrom } })).toEqual([
    expect.stringContaining(`config set commands.ownerAllowFrom '["signal:YOUR_ID","discord:YOUR_ID"]'`),
  ]);
});

test.each([
  [{ tools: {} }, true],
  [{ tools: { codeMode: true } }, true],
  [{ agents: { entries: { main: { tools: { codeMode: { enabled: true } } } } } }, true],
  [{ agents: { defaults: { models: { 'a/b': { codeMode: true } } } } }, true],
  [{ tools: { codeMode: { enabled: 'auto', executor: 'quickjs' } } }, false],
  [{ tools: { codeMode: { timeoutMs: 500 } } }, false],
  [{}, false],
])("for %j, it warns of code mode's executor: %s", (config, warns) => {
  expect(adviceFor({ ...SOUND, ...config })).toEqual(warns ? [expect.stringContaining('"node" executor')] : []);
});
