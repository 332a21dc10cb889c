import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { clawproof } from '../../test/support/command.ts';
import { folderWith } from '../../test/support/guard-talk.ts';

test('install, status and uninstall, as a user runs them', async () => {
  const config = '{\n  // Mine.\n  tools: { deny: ["browser"] },\n}\n';
  const dir = join(folderWith({ 'my état/openclaw.json': config }), 'my état');
  const guard = (command) => clawproof(['guard', command, '--openclaw', dir]);

  const installed = await guard('install');
  expect(installed, installed.stdout + installed.stderr).toMatchObject({ status: 0 });
  expect(installed.stdout).toMatch(/^Change to .*openclaw\.json:[^]*allowConversationAccess[^]*\nInstalled\./);

  const status = await guard('status');
  expect(status, status.stdout + status.stderr).toMatchObject({ status: 0 });
  expect(status.stdout.match(/^ {2}proved /gm), status.stdout).toHaveLength(7);

  expect(await guard('uninstall')).toMatchObject({ status: 0 });
  expect(readFileSync(join(dir, 'openclaw.json'), 'utf8')).toBe(config);
});
