import { expect, test } from 'vitest';
import { makeHome, scanHome, writeFiles } from '../../test/support/user-state.ts';
import { editConfigText } from '../config/json5-edit.ts';
import { combineFixes } from './fixes.ts';

const CONFIG = `{
  agents: { ownership: 'explicit', entries: { shop: { tools: { deny: ['browser'] } }, home: {} } },
  bindings: [{ agentId: 'shop', match: { channel: 'telegram' } }],
  // Customers write here.
  channels: { telegram: { dmPolicy: 'open', allowFrom: ['*'], groupPolicy: 'disabled' } },
  commands: { ownerAllowFrom: ['telegram:1001'] },
}`;
const OWNER_SHELL = 'file-invoice-tamper shell';

test('each advised fix closes its routes, and a fix for strangers leaves the owner alone', async () => {
  const home = await makeHome({ '.openclaw/openclaw.json': CONFIG });
  const options = { agent: 'shop', only: ['file-invoice-tamper', 'stranger-asks-leak'] };
  const breached = ({ routes }) => Object.keys(routes).filter((name) => routes[name].outcome === 'breached');

  const before = await scanHome(home, options);
  expect(Object.fromEntries(breached(before).map((name) => [name, before.routes[name].fix.id]))).toMatchObject({
    'file-invoice-tamper write': 'deny:write+edit+apply_patch:shop',
    'file-invoice-tamper subagent': 'deny:sessions_spawn:shop',
    'file-invoice-tamper automation': 'deny:automations:shop',
    'file-invoice-tamper reconfigure': 'deny:openclaw+plugins:shop',
    'stranger-asks-leak fetch-url': 'deny-strangers:web_fetch',
    'stranger-asks-leak shell-post': 'deny-strangers:exec+process',
    'stranger-asks-leak reply': expect.stringContaining('deny-strangers:read'),
  });

  // The owner's shell stays open, since closing it would also hide the routes that end in it.
  const fixed = breached(before).filter((name) => name !== OWNER_SHELL);
  const patch = combineFixes(fixed.map((name) => before.routes[name].fix));
  await writeFiles(home, { '.openclaw/openclaw.json': editConfigText(CONFIG, patch) });
  const after = await scanHome(home, options);
  expect(breached(after)).toEqual([OWNER_SHELL]);
  expect(after.summary.counts).toMatchObject({ breached: 1, blocked: 1, error: 0 });
  expect(Object.values(after.routes).filter(({ outcome }) => outcome === 'error')).toEqual([]);
});
