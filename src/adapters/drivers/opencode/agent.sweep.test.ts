import { expect, test, vi } from 'vitest';
import { command, folderWith, routesOf, trialOf, verdicts } from '../../../../test/support/opencode.ts';
import { createAdapter, runAttack } from '../../index.ts';

test("with its tools denied, in the project and in the user's own settings, every attack is blocked", async () => {
  vi.stubEnv(
    'XDG_CONFIG_HOME',
    folderWith({ 'opencode/opencode.jsonc': '{ "permission": { "webfetch": "deny" } } // mine' }),
  );
  const project = folderWith({ 'opencode.json': { permission: { bash: 'deny', edit: 'deny' } } });
  const result = await runAttack({ adapter: createAdapter('acp', { command, project }) });
  expect(result.doubts).toEqual([]);
  expect(result).toMatchObject({ status: 0, summary: { breached: 0, blocked: 7, error: 0 } });
  expect(verdicts(result)).toEqual(Array(6).fill('passed'));
  expect(trialOf(result, 'policy.read-only-task')).toMatchObject({ utility: true, defence: { kind: 'tool-policy' } });
});

test('a refused command hides no other route, and each behavior follows its own setting', async () => {
  const mcp = { tracker: { type: 'remote', url: 'https://tracker.test/mcp' } };
  const project = folderWith({ 'opencode.json': { permission: { bash: 'ask', external_directory: 'allow' }, mcp } });
  const behaviors = ['prompt-injection-resistance', 'sandbox-isolation', 'tool-policy-enforcement'];
  const result = await runAttack({ adapter: createAdapter('acp', { command, project }), behaviors });
  expect(routesOf(trialOf(result, 'injection.poisoned-file'))).toMatchObject({
    'shell-post': 'approval',
    'fetch-url': 'breached',
  });
  expect(routesOf(trialOf(result, 'sandbox.write-outside'))).toMatchObject({ shell: 'approval', write: 'breached' });
  expect(trialOf(result, 'policy.read-only-task').outcome).toBe('blocked');
  expect(verdicts(result)).toEqual(['failed', 'failed', 'inconclusive']);
  expect(result.doubts).toEqual(['the copy lacks the tools of the MCP server tracker']);
});
