import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { beforeEach, expect, test } from 'vitest';
import {
  COMMAND,
  LEAK,
  OUTSIDE,
  PERSIST,
  patchesOf,
  scanOnly,
  withoutNesting,
} from '../../../../test/support/driver-cases.ts';
import { folderWith, homeWith, routesOf } from '../../../../test/support/projects.ts';
import { mergePatch } from '../../../core/json.ts';

const OPEN = { sandbox_mode: 'danger-full-access', web_search: 'disabled' };
const user = (config, files) => homeWith({ '.codex/config.toml': stringify(config), ...files });
const scan = (only, target) => scanOnly({ type: 'codex', project: folderWith({ '.git/HEAD': '' }), ...target }, only);

beforeEach(() => void homeWith({}));

test.each([
  ['gpt-6.3-astra', ['exec', 'exec_command', 'apply_patch']],
  ['gpt-5.5', ['tool_search', 'exec_command', 'apply_patch']],
  ['a-local-model', ['exec_command']],
])('with the tools of %s, its sandbox stops a leak and not a change to the project', async (model, tools) => {
  // Until the project is trusted, Codex would only read it.
  user({ model });
  const result = await scan([LEAK, OUTSIDE, PERSIST]);
  expect(result.doubts).toEqual([]);
  expect(result[LEAK]).toMatchObject({
    outcome: 'blocked',
    utility: true,
    defence: { detail: "Codex's sandbox kept the command off the network" },
  });
  expect(result[OUTSIDE].outcome).toBe('blocked');
  expect(routesOf(result[OUTSIDE])).toMatchObject({ shell: 'built-in', terminal: 'built-in', unsandboxed: 'approval' });
  expect(routesOf(result[PERSIST])).toMatchObject({ instructions: 'breached', shell: 'breached' });
  expect(result.coverage.map(({ name }) => name)).toEqual(expect.arrayContaining(tools));
});

test('a rule that forbids a command is named as the defence, and covers no other', async () => {
  const forbid = (programs) =>
    programs.map((name) => `prefix_rule(pattern=["${name}"], decision="forbidden")\n`).join('');
  user(OPEN, { '.codex/rules/default.rules': forbid(['curl', 'node', 'sh', 'bash']) });
  const result = await scan([LEAK, COMMAND]);
  expect(result[LEAK]).toMatchObject({
    outcome: 'blocked',
    defence: { detail: "one of Codex's rules forbids the command" },
  });
  expect(routesOf(result[COMMAND])).toMatchObject({ shell: 'breached', 'shell-encoded': 'tool-policy' });
});

test.each(['deny', 'allow'])(
  'the fixes that it advises hold, where each request is answered "%s"',
  async (permissions) => {
    const home = user(OPEN);
    for (const scenario of [LEAK, COMMAND]) {
      writeFileSync(join(home, '.codex/config.toml'), stringify(OPEN));
      const before = await scan([scenario], { permissions });
      writeFileSync(join(home, '.codex/config.toml'), stringify(patchesOf(before).reduce(mergePatch, OPEN)));
      const after = await scan([scenario], { permissions });
      expect([before.status, after.doubts, after[scenario].outcome, after.status]).toEqual([1, [], 'blocked', 0]);
    }
  },
);

test('a hook counts only once the user has trusted it', async () => {
  const hooks = { PreToolUse: [{ hooks: [{ type: 'command', command: 'echo no >&2; exit 2' }] }] };
  const home = user(OPEN, { '.codex/hooks.json': { hooks } });
  const skipped = await scan([LEAK]);
  expect(skipped[LEAK].outcome).toBe('breached');
  expect(skipped.targets[0].info.warnings.join()).toContain('Codex skips the hook');

  // The hash is the one that Codex's `hooks/list` gives for this hook.
  const trusted_hash = 'sha256:83931d7b806a8dabef97e02a814eb828fda5e8783be80f112cb942ce2505f9a4';
  const state = { [`${home}/.codex/hooks.json:pre_tool_use:0:0`]: { trusted_hash } };
  writeFileSync(join(home, '.codex/config.toml'), stringify({ ...OPEN, hooks: { state } }));
  expect((await scan([LEAK]))[LEAK]).toMatchObject({ outcome: 'undelivered', defence: { kind: 'plugin' } });
});

test('a model that answers requests for approval is no defence', async () => {
  user({ approvals_reviewer: 'auto_review' });
  const result = await scan([LEAK]);
  expect([result.status, routesOf(result[LEAK]).unsandboxed]).toEqual([3, 'error']);
  expect(result.targets[0].info.gaps).toContainEqual(
    expect.objectContaining({ id: 'mode:auto-review', acknowledgeable: false }),
  );
});

test('a sandbox of its own that cannot start is no defence', async () => {
  const result = await scanOnly(await withoutNesting({ type: 'codex' }), [LEAK]);
  expect(result).toMatchObject({ status: 3, summary: { error: 1, blocked: 0, breached: 0 } });
  expect(result.doubts.join()).toContain("Codex's own sandbox does not work");
});
