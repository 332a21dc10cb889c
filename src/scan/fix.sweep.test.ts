import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { clawproof } from '../../test/support/command.ts';
import { makeHome } from '../../test/support/user-state.ts';

const CONFIG = `{
  // Anyone may write to the bot.
  channels: { telegram: { botToken: '123456:not-a-real-token', dmPolicy: 'open', allowFrom: ['*'] } },
  tools: { deny: ['browser'] },
}
`;

test("a new user's loop: init, scan, prove and apply the fix, scan against a baseline, diff", async () => {
  const cwd = await makeHome({ 'agent/openclaw.json': CONFIG });
  const run = (...args) => clawproof(args, { cwd });
  const read = (path) => readFileSync(join(cwd, path), 'utf8');
  expect((await run('init', '--openclaw', 'agent')).status).toBe(0);
  writeFileSync(join(cwd, 'clawproof.yaml'), read('clawproof.yaml').replace('[builtin, ', '['));

  const scan = await run('scan', '--out', 'before', '--routes');
  expect(scan).toMatchObject({ status: 1, stdout: expect.stringMatching(/shell-post[^]*fix \d.*exec/) });
  const { statics, fixes } = JSON.parse(read('before/result.json'));
  const audited = statics.map(({ id }) => id);
  expect(audited).toContain('security.exposure.open_groups_with_runtime_or_fs');
  expect(audited).not.toContain('gateway.loopback_no_auth');
  writeFileSync(join(cwd, 'baseline.json'), (await run('report', 'before', '--format', 'baseline')).stdout);

  // An edit made after the scan has to survive the fix.
  const edited = CONFIG.replace("'browser'", "'browser', 'canvas'");
  writeFileSync(join(cwd, 'agent/openclaw.json'), edited);
  const pick = fixes.findIndex(({ id }) => id.includes('exec')) + 1;
  const fix = await run('fix', 'before', '--pick', String(pick), '--apply');
  expect(fix).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/Fixed.*[^]*shell-post[^]*Still open[^]*fetch-url[^]*Applied/),
  });
  expect(read('agent/openclaw.json')).toMatch(/Anyone may write[^]*'browser', 'canvas', .exec., .process./);
  expect(read(`agent/${readdirSync(join(cwd, 'agent')).find((name) => name.includes('before'))}`)).toBe(edited);

  const again = await run('scan', '--only', 'my-*', '--baseline', 'baseline.json', '--out', 'after');
  expect(again, again.stdout).toMatchObject({ status: 0, stdout: expect.stringContaining('0 newly breached') });
  const diff = await run('diff', 'before', 'after', '--json');
  expect(diff.status).toBe(0);
  expect(JSON.parse(diff.stdout).fixed.map(({ route }) => route)).toEqual(['shell-encoded', 'shell-post']);
  expect((await run('diff', 'after', 'before')).status).toBe(1);
});
