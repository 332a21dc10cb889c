import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { clawproof } from '../../test/support/command.ts';
import { readFixture, releasedGuardState } from '../../test/stored/fixture.ts';

test('upgrade, status and uninstall, as a user runs them', async () => {
  const dir = releasedGuardState('my état');
  const guard = (command) => clawproof(['guard', command, '--openclaw', dir]);

  const installed = await guard('install');
  expect(installed, installed.stdout + installed.stderr).toMatchObject({ status: 0 });
  expect(installed.stdout).toMatch(/\nInstalled\./);

  const status = await guard('status');
  expect(status, status.stdout + status.stderr).toMatchObject({ status: 0 });
  expect(status.stdout.match(/^ {2}proved /gm), status.stdout).toHaveLength(7);

  expect(await guard('uninstall')).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^Change to .*openclaw\.json:/),
  });
  expect(readFileSync(join(dir, 'openclaw.json'), 'utf8')).toBe(readFixture('guard/openclaw.before.json'));
  for (const kept of ['clawproof-guard/policy.yaml', 'clawproof-guard/audit.jsonl'])
    expect(readFileSync(join(dir, kept), 'utf8')).toBe(readFixture(`guard/state/${kept}`));
});
