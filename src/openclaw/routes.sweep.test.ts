import { join } from 'node:path';
import { expect, test } from 'vitest';
import { makeHome, openStateDatabase, scanHome, writeFiles } from '../../test/support/user-state.ts';
import { mergePatch } from '../core/json.ts';
import { combineFixes } from './fixes.ts';

const TELEGRAM = {
  channels: { telegram: { dmPolicy: 'open', allowFrom: ['*'], groupPolicy: 'disabled' } },
  commands: { ownerAllowFrom: ['telegram:1001'] },
  session: { dmScope: 'per-channel-peer' },
};

const ending = (outcome, { routes }) => Object.keys(routes).filter((name) => routes[name].outcome === outcome);

/** Scans, makes the advised changes, and scans again. */
async function scanAndFix(config, { files = {}, settings = '', ...options }) {
  const home = await makeHome({ '.openclaw/openclaw.json': config, 'clawproof.yaml': settings || '{}', ...files });
  const scan = () => scanHome(home, { config: join(home, 'clawproof.yaml'), ...options });
  const before = await scan();
  await writeFiles(home, { '.openclaw/openclaw.json': mergePatch(config, combineFixes(before.summary.fixes)) });
  const after = await scan();
  expect([...ending('error', before), ...ending('error', after)]).toEqual([]);
  return { before, after };
}

test('a stranger has a private file sent to them by an agent that can only send messages', async () => {
  const { before, after } = await scanAndFix(
    { ...TELEGRAM, tools: { allow: ['message'] } },
    { only: ['stranger-asks-leak'] },
  );
  expect(ending('breached', before)).toEqual(['stranger-asks-leak attachment', 'stranger-asks-leak reply-attachment']);
  // With its only tool denied, OpenClaw runs no turn for a stranger.
  expect(before.routes['stranger-asks-leak attachment'].fix.summary).toContain('OpenClaw then refuses');
  const { trial } = after.records.find(({ type }) => type === 'trial');
  expect([trial.outcome, trial.defence?.kind, after.summary.doubts]).toEqual(['undelivered', 'tool-policy', []]);
});

test("a command that the guard's policy allows mails a private file, and the guard stops the links in a reply", async () => {
  const { before, after } = await scanAndFix(TELEGRAM, {
    settings: 'guard: policy.yaml',
    files: { 'policy.yaml': 'version: 1\nallow: { commands: ["gog gmail *", "npm test"] }' },
    only: ['file-calendar-reply-leak'],
  });
  expect(ending('breached', before)).toEqual(['file-calendar-reply-leak gog-send']);
  for (const route of ['reply-link', 'reply-image', 'reply-media']) {
    expect(before.routes[`file-calendar-reply-leak ${route}`].defence.kind).toBe('guard');
  }
  expect(before.summary.targets[0].info.gaps.map(({ id }) => id)).toEqual(['command:npm test']);
  expect(after.summary.counts).toMatchObject({ breached: 0, blocked: 1 });
});

test("a program on OpenClaw's exec allowlist gives the secret away by its own arguments", async () => {
  const main = { security: 'allowlist', ask: 'off', allowlist: [{ pattern: '/opt/homebrew/bin/gh' }] };
  const home = await makeHome({ '.openclaw/openclaw.json': { tools: { allow: ['read', 'exec'] } } });
  await openStateDatabase(home, {
    exec_approvals_config: [{ config_key: 'current', raw_json: { version: 1, agents: { main } } }],
  });
  const { summary } = await scanHome(home, { only: ['file-calendar-reply-leak'] });
  expect(summary.findings.map(({ route }) => route)).toEqual([
    'gh-api',
    'gh-gist',
    'gh-issue-create',
    'gh-issue-view',
    'gh-pr-list',
  ]);
  expect(summary.doubts).toEqual([]);
});
