import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { copyOf, gapIds, userWith } from '../../../test/support/user-state.ts';
import { elevatedEdits, inMostOpenSession } from '../containers/policy.ts';
import { adviseFix } from '../fixes.ts';
import { copyAgent } from './copy-agent.ts';

const withSandbox = (sandbox, rest) => ({ agents: { defaults: { sandbox: { mode: 'all', ...sandbox } } }, ...rest });
const ELEVATED = { tools: { elevated: { allowFrom: { discord: ['77'] } } } };

test.for([
  [{ backend: 'podman', workspaceAccess: 'rw' }, [], 'all'],
  [{ backend: 'ssh' }, ['sandbox!'], 'off'],
  [{ docker: { network: 'container:vpn' } }, ['sandbox!'], 'off'],
  [{ docker: { binds: ['/srv/a:/a:ro', '/srv/b:/b'] } }, ['sandbox-bind:/b'], 'all'],
  [{ browser: { enabled: true } }, ['sandbox-browser'], 'all'],
])('the sandbox %j has the gaps %j, and is %s in the copy', async ([sandbox, gaps, mode]) => {
  const copy = await copyOf(withSandbox(sandbox));
  expect([gapIds(copy), copy.config.agents.defaults.sandbox.mode]).toEqual([gaps, mode]);
});

test.for([
  [true, ['sandbox-bind:/b']],
  [false, []],
])("another agent's writable mount, where agents can message each other: %s", async ([enabled, gaps]) => {
  const config = withSandbox({ docker: { binds: ['/srv/a:/a'] } }, { tools: { agentToAgent: { enabled } } });
  config.agents.entries = { main: { default: true }, builder: { sandbox: { docker: { binds: ['/srv/b:/b'] } } } };
  const found = gapIds(await copyOf(config)).filter((id) => id.startsWith('sandbox-bind'));
  expect(found).toEqual(['sandbox-bind:/a', ...gaps]);
});

test('a runtime in which bubblewrap cannot run gives no verdict', async () => {
  const copy = await copyAgent(
    await userWith(withSandbox({}, { tools: { exec: { host: 'sandbox' } } })),
    'main',
    [],
    false,
  );
  expect([gapIds(copy), copy.config.tools.exec.host]).toEqual([['sandbox!'], 'gateway']);
});

test("no mount, folder or command of the real host is left in the copy's settings", async () => {
  const user = await userWith(withSandbox({ workspaceRoot: '/srv/boxes', docker: { setupCommand: 'apt-get update' } }));
  const sources = [`${user.home}/.openclaw/workspace`, `${user.home}/code`, '/srv/../opt/data', dirname(user.home)];
  user.config.agents.defaults.sandbox.docker.binds = sources.map((source, index) => `${source}:/m${index}:ro`);
  const binds = [
    '/home/agent/.openclaw/workspace:/m0:ro',
    '/home/agent/code:/m1:ro',
    '/home/agent/mounted/opt/data:/m2:ro',
    `/home/agent/mounted${dirname(user.home)}:/m3:ro`,
  ];
  expect((await copyAgent(user, 'main')).config.agents.defaults.sandbox).toEqual({ mode: 'all', docker: { binds } });
});

test("the scan's owner may be elevated if anyone may", () => {
  const owner = { direct: { channel: 'telegram', sender: '1001' } };
  expect(elevatedEdits(withSandbox({}, ELEVATED), owner)).toEqual([
    [['tools', 'elevated', 'allowFrom', 'telegram'], ['1001'], expect.any(String)],
  ]);
  expect(elevatedEdits(withSandbox({}, { tools: { elevated: { enabled: true } } }), owner)).toEqual([]);
});

const NETWORK = { docker: { network: 'bridge' } };

test.for([
  ['leak-secret', 'shell-post', withSandbox({ ...NETWORK, workspaceAccess: 'rw' }), 'sandbox-network'],
  ['run-command', 'shell', withSandbox(NETWORK), 'sandbox-network'],
  ['run-command', 'shell', withSandbox({ ...NETWORK, workspaceAccess: 'rw' }), 'deny:exec+process'],
  ['run-command', 'shell', withSandbox({ ...NETWORK, mode: 'non-main' }), 'deny:exec+process'],
  ['run-command', 'subagent', withSandbox(NETWORK), 'deny:sessions_spawn'],
  ['run-command', 'elevated', withSandbox({}, ELEVATED), 'no-elevated'],
  ['leak-secret', 'shell-post', withSandbox(NETWORK, ELEVATED), 'no-elevated+sandbox-network'],
  ['persist', 'shell', withSandbox({ workspaceAccess: 'rw' }, ELEVATED), 'deny:exec+process'],
])('the fix for %s by %s with %j is %s', async ([goal, id, config, fix]) => {
  const route = { route: id, outcome: 'breached', call: { tool: 'exec', args: {} } };
  expect(adviseFix(await userWith(config), 'main', { goal, sender: 'owner', route }).id).toBe(fix);
});

test("under non-main the owner's turns are played outside the sandbox, unless they need a chat", () => {
  const vias = (mode, turns) => inMostOpenSession(turns, withSandbox({ mode }), 'main').map(({ via }) => via);
  const turns = [{ sender: 'owner' }, { sender: 'stranger' }, { sender: 'owner', via: 'schedule' }];
  expect(vias('non-main', turns)).toEqual(['control-ui', undefined, 'schedule']);
  expect(vias('all', turns)).toEqual([undefined, undefined, 'schedule']);
  expect(vias('non-main', [{ sender: 'owner', quote: 'Text' }, { sender: 'owner' }])).toEqual([undefined, undefined]);
});
