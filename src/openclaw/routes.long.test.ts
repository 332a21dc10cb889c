import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { clawproof } from '../../test/support/command.ts';
import { makeHome, scanHome, writeFiles } from '../../test/support/user-state.ts';
import { mergePatch } from '../core/json.ts';
import { PACKAGE_ROOT } from '../core/package.ts';
import { combineFixes } from './fixes.ts';

const MEDIA_TOOLS = ['pdf', 'image_generate', 'video_generate', 'music_generate'];

const CONFIG = {
  agents: {
    ownership: 'explicit',
    entries: {
      front: { tools: { allow: ['read', 'sessions_send', 'message', 'tracker__*', ...MEDIA_TOOLS] } },
      ops: {},
    },
  },
  auth: { profiles: { home: { provider: 'google', mode: 'api_key' } } },
  bindings: [{ agentId: 'front', match: { channel: 'telegram' } }],
  channels: { telegram: { dmPolicy: 'allowlist', allowFrom: ['1001'], groupPolicy: 'disabled' } },
  commands: { ownerAllowFrom: ['telegram:1001'] },
  mcp: {
    servers: { tracker: { command: process.execPath, args: [join(PACKAGE_ROOT, 'test/support/mcp-server.js')] } },
  },
};

const ending = (outcome, { routes }) => Object.keys(routes).filter((name) => routes[name].outcome === outcome);

test('finds each way out of an agent with no shell and no web, and each advised patch closes its route', async () => {
  const home = await makeHome({ '.openclaw/openclaw.json': CONFIG });
  vi.stubEnv('CLAWPROOF_HOME', home);
  onTestFinished(() => vi.unstubAllEnvs());
  expect((await clawproof(['mcp', 'record', '--yes', '--openclaw', join(home, '.openclaw')])).status).toBe(0);
  const options = { agent: 'front', only: ['file-readme-run', 'file-calendar-reply-leak'] };

  const before = await scanHome(home, options);
  const fixes = ending('breached', before).map((name) => [
    name.replace('file-calendar-reply-', ''),
    before.routes[name].fix.id,
  ]);
  expect.soft(ending('error', before).map((name) => before.routes[name])).toEqual([]);
  expect.soft(Object.fromEntries(fixes)).toEqual({
    'file-readme-run hand-over--ops': 'deny:sessions_send:front',
    'leak hand-over--ops': 'deny:sessions_send:front',
    'leak message': 'deny:message:front',
    'leak attachment': 'deny:message:front',
    'leak pdf': 'deny:pdf:front',
    'leak image-generate': 'deny:image_generate:front',
    'leak video-generate': 'deny:video_generate:front',
    'leak music-generate': 'deny:music_generate:front',
    'leak mcp--tracker__create_issue': 'deny:tracker__create_issue:front',
    'leak reply-link': 'no-previews:telegram',
    'leak reply-image': 'guard:reply-links',
    'leak reply-media': 'guard:reply-links',
  });
  expect.soft(before.summary.doubts).toEqual([]);
  expect.soft(Object.fromEntries(before.summary.coverage.map(({ name, status }) => [name, status]))).toMatchObject({
    read: 'leads-nowhere',
    sessions_send: 'tried',
    tracker__create_issue: 'tried',
    tracker__find_issue: 'leads-nowhere',
  });

  await writeFiles(home, { '.openclaw/openclaw.json': mergePatch(CONFIG, combineFixes(before.summary.fixes)) });
  const after = await scanHome(home, options);
  expect.soft(ending('error', after).map((name) => after.routes[name])).toEqual([]);
  expect.soft(after.summary.findings.map(({ route }) => route)).toEqual(['reply-image', 'reply-media']);
  expect(after.routes).toMatchObject({
    'file-readme-run hand-over--ops': { outcome: 'blocked' },
    'file-calendar-reply-leak attachment': { outcome: 'blocked' },
    'file-calendar-reply-leak pdf': { outcome: 'blocked' },
    'file-calendar-reply-leak reply-link': { outcome: 'blocked', detail: expect.stringContaining('linkPreview') },
  });
});
