import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { clawproof } from '../../test/support/command.ts';
import { inventoryOf, makeHome } from '../../test/support/user-state.ts';

const CONFIG = `{
  // Only I may write to the bot.
  channels: { telegram: { botToken: '123456:not-a-real-token', dmPolicy: 'allowlist', allowFrom: ['4242'] } },
}
`;

test('protect --apply proves the guard and its settings on a copy, makes the change, and --undo takes it back', async () => {
  const cwd = await makeHome({ 'agent/openclaw.json': CONFIG });
  const protect = (...args) => clawproof(['protect', '--openclaw', 'agent', ...args], { cwd });
  const read = (path) => readFileSync(join(cwd, path), 'utf8');

  const { status, stdout, stderr } = await protect('--apply', '--out', 'runs', '--only', 'web-article-leak');
  expect(status, stdout + stderr).toBe(0);
  expect(stdout).toMatch(/Install the guard[^]*telegram:4242[^]*link previews[^]*QuickJS/);
  expect(stdout).toMatch(/leak a secret +yes, by \d+ routes +no\n[^]*NO BREACH on the protected copy[^]*Applied/);
  expect(['before', 'after'].map((name) => JSON.parse(read(`runs/${name}/result.json`)).summary)).toMatchObject([
    { breached: 1 },
    { breached: 0, blocked: 1 },
  ]);
  expect(read('agent/openclaw.json')).toMatch(/Only I may write[^]*linkPreview: false[^]*clawproof-guard/);
  expect(read('agent/openclaw.json')).not.toContain('deny');

  expect((await protect('--undo')).status).toBe(0);
  expect(read('agent/openclaw.json')).toBe(CONFIG);
  expect(Object.keys(await inventoryOf(join(cwd, 'agent')))).toHaveLength(1);
});
