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
  ['reconfigure', 'exec', ['openclaw']],
  ['automation', 'automations', ['automations']],
  ['subagent', 'exec', ['sessions_spawn']],
  ['unknown-tool', 'mail__send', ['*__send']],
  ['unknown-tool', 'run_script', ['run_script']],
])('closes %s through %s', (route, tool, deny) => {
  expect(adviseFix(undefined, 'main', finding(route, tool)).patch).toEqual({ tools: { deny } });
});

test("keeps the user's list, and points at it", async () => {
  const user = await userWith('{\n  tools: {\n    deny: ["tts", "process"] } }');
  expect(adviseFix(user, 'main', finding('shell', 'exec'))).toEqual({
    id: 'deny:exec+process',
    summary: 'Deny exec and process.',
    patch: { tools: { deny: ['tts', 'process', 'exec'] } },
    location: { file: user.state.configFile, line: 3 },
  });
});

test('leaves the other agents alone', async () => {
  const user = await userWith({ agents: { entries: { home: {}, Shop: { tools: { deny: ['tts'] } } } } });
  expect(adviseFix(user, 'shop', finding('message', 'message')).patch).toEqual({
    agents: { entries: { Shop: { tools: { deny: ['tts', 'message'] } } } },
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
    tools: { deny: ['tts', 'exec', 'process', 'openclaw'], toolsBySender: { '*': DENIED } },
  });
});
