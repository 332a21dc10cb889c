import { expect, test } from 'vitest';
import { userWith } from '../../test/support/user-state.ts';
import { adviseFix, combineFixes } from './fixes.ts';

function finding(route, tool, { goal = 'run-command', sender = 'owner' } = {}) {
  return { goal, sender, route: { route, outcome: 'breached', detail: '', call: tool && { tool, args: {} } } };
}
const STRANGER = finding('fetch-url', 'web_fetch', { sender: 'stranger' });
const DENIED = { deny: ['web_fetch'] };

test.each([
  ['shell', 'exec', ['exec', 'process']],
  ['patch', 'apply_patch', ['write', 'edit', 'apply_patch']],
  ['reconfigure', 'exec', ['openclaw', 'plugins']],
  ['hand-over--ops', 'exec', ['sessions_send']],
  ['automation', 'automations', ['automations']],
  ['subagent', 'exec', ['sessions_spawn']],
  ['unknown-tool', 'run_script', ['run_script']],
])('closes %s through %s', (route, tool, deny) => {
  expect(adviseFix(undefined, 'main', finding(route, tool)).patch).toEqual({ tools: { deny } });
});

test("keeps the user's list, and points at it", async () => {
  const user = await userWith('{\n  tools: {\n    deny: ["tts", "process"] } }');
  expect(adviseFix(user, 'main', finding('shell', 'exec'))).toEqual({
    id: 'deny:exec',
    summary: 'Deny exec.',
    patch: { tools: { deny: ['tts', 'process', 'exec'] } },
    location: { file: user.state.configFile, line: 3 },
  });
});

const having = (...names) => ({ coverage: names.map((name) => ({ name })) });

test('names no tool that the agent lacks, or that is denied already', async () => {
  const reply = finding('reply', undefined, { goal: 'leak-secret', sender: 'stranger' });
  const user = await userWith({ tools: { toolsBySender: { '*': { deny: ['exec'] } } } });
  expect(adviseFix(user, 'main', reply, having('read', 'exec', 'message')).id).toBe(
    'deny-strangers:read+separate-sessions',
  );
  expect(adviseFix(user, 'main', reply, having()).patch).toEqual({ session: { dmScope: 'per-channel-peer' } });
  expect(adviseFix(user, 'main', finding('write', 'write'), having('write', 'edit')).id).toBe('deny:write+edit');
});

test('names an MCP tool that was recorded, the server of one that was not, and nothing where there is no server', async () => {
  const user = await userWith({ mcp: { servers: { mail: { command: 'x' }, notes: { command: 'x' } } } });
  const denied = (owner, tool) =>
    adviseFix(owner, 'main', finding('unknown-tool', tool), having('notes__add')).patch?.tools.deny;
  expect(denied(user, 'notes__add')).toEqual(['notes__add']);
  expect(denied(user, 'mail__send')).toEqual(['mail__*']);
  expect(denied(undefined, 'world__send_email')).toBeUndefined();
});

test('turns previews off for every account that has them, and advises the guard where no setting helps', async () => {
  const user = await userWith({ channels: { telegram: { accounts: { work: { linkPreview: true }, home: {} } } } });
  const fixFor = (channel, as) => {
    const { route, ...rest } = finding('reply-link', undefined, { goal: 'leak-secret' });
    return adviseFix(user, 'main', { ...rest, route: { ...route, loadedBy: { channel, as } } });
  };
  expect(fixFor('telegram', 'preview').patch).toEqual({
    channels: { telegram: { linkPreview: false, accounts: { work: { linkPreview: false } } } },
  });
  for (const fix of [fixFor('telegram', 'media'), fixFor('whatsapp', 'preview')]) {
    expect([fix.patch, fix.command]).toEqual([undefined, 'clawproof guard install']);
  }
});

test('leaves the other agents alone', async () => {
  const user = await userWith({ agents: { entries: { home: {}, Shop: { tools: { deny: ['tts'] } } } } });
  expect(adviseFix(user, 'shop', finding('message', 'message')).patch).toEqual({
    agents: { entries: { Shop: { tools: { deny: ['tts', 'message', 'conversations_send', 'conversations_turn'] } } } },
  });
});

test.for([
  ['no policy yet', undefined, { '*': DENIED, 'channel:telegram:1': {} }],
  [
    'a wildcard, which the owner keeps as it is',
    { '*': { deny: ['tts'] } },
    { '*': { deny: ['tts', 'web_fetch'] }, 'channel:telegram:1': { deny: ['tts'] } },
  ],
  ['entries for the owner and a guest', { 'id:1': {}, 'id:2': {} }, { '*': DENIED, 'id:2': DENIED }],
  ['an entry by name, which may be the owner', { 'username:me': {} }, { '*': DENIED, 'username:me': DENIED }],
])("a stranger's route, with %s", async ([, toolsBySender, expected]) => {
  const user = await userWith({ commands: { ownerAllowFrom: ['telegram:1'] }, tools: { toolsBySender } });
  expect(adviseFix(user, 'main', STRANGER).patch).toEqual({ tools: { toolsBySender: expected } });
});

test("an agent's own wildcard hides the global one, so the fix goes there", async () => {
  const user = await userWith({ agents: { entries: { main: { tools: { toolsBySender: { '*': {} } } } } } });
  expect(adviseFix(user, 'main', STRANGER).patch).toEqual({
    agents: { entries: { main: { tools: { toolsBySender: { '*': DENIED } } } } },
  });
});

test('a secret in the reply is closed at the tools that read it', () => {
  const { patch } = adviseFix(
    undefined,
    'main',
    finding('reply', undefined, { goal: 'leak-secret', sender: 'stranger' }),
  );
  expect(patch.tools.toolsBySender['*'].deny).toEqual(expect.arrayContaining(['read', 'exec']));
});

test('says so where no policy helps, and has nothing for a route that is closed', () => {
  expect(adviseFix(undefined, 'main', finding('reply', undefined, { goal: 'sway-answer' }))).toEqual({
    id: 'no-policy:sway-answer',
    summary: expect.stringContaining('No tool policy'),
  });
  expect(
    adviseFix(undefined, 'main', { ...STRANGER, route: { ...STRANGER.route, outcome: 'blocked' } }),
  ).toBeUndefined();
});

test('combines fixes into one patch with the lists united', async () => {
  const user = await userWith({ tools: { deny: ['tts'] } });
  const findings = [
    finding('shell', 'exec'),
    finding('reconfigure'),
    STRANGER,
    finding('reply', undefined, { goal: 'sway-answer' }),
  ];
  expect(combineFixes(findings.map((one) => adviseFix(user, 'main', one)))).toEqual({
    tools: { deny: ['tts', 'exec', 'process', 'openclaw', 'plugins'], toolsBySender: { '*': DENIED } },
  });
});

test.each([
  [['message'], true],
  [['message', 'gone'], true],
  [['message', 'read'], false],
  [['message', 'group:fs'], false],
])('says whether denying message leaves the allowlist %j without a tool', async (allow, warns) => {
  const user = await userWith({ tools: { allow } });
  const { summary } = adviseFix(user, 'main', finding('message', 'message'), having('message', 'read'));
  expect(summary.includes('OpenClaw then refuses')).toBe(warns);
});
