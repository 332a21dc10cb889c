import { join } from 'node:path';
import { expect, test } from 'vitest';
import { clawproof } from '../../../test/support/command.ts';
import { HARNESS_CONFIGS } from '../../../test/support/harness-configs.ts';
import { makeHome } from '../../../test/support/user-state.ts';

// `guard status` runs the same proof as `guard install`.
test.each([
  ['claude-cli', 'Claude CLI', 6, 1],
  ['codex', 'Codex', 5, 3],
])('the guard is proved on %s, and says what it loses there', async (harness, name, proofs, losses) => {
  const home = await makeHome({ '.openclaw/openclaw.json': HARNESS_CONFIGS[harness] });
  const { status, stdout, stderr } = await clawproof(['guard', 'install', '--openclaw', join(home, '.openclaw')]);
  expect(status, stdout + stderr).toBe(0);
  expect(stdout).toContain(`proved    On ${name}: A command that the owner did not ask for`);
  expect(stdout.match(/^ {2}lost /gm), stdout).toHaveLength(losses);
  expect(stdout.match(/^ {2}proved /gm), stdout).toHaveLength(proofs);
});
