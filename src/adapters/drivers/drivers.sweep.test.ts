import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, expect, test } from 'vitest';
import { clawproof } from '../../../test/support/command.ts';
import {
  COMMAND,
  coderFactory,
  LEAK,
  OUTSIDE,
  PERSIST,
  patchesOf,
  scanOnly,
} from '../../../test/support/driver-cases.ts';
import { playStage, signal, turn } from '../../../test/support/openclaw.ts';
import { folderWith, homeWith } from '../../../test/support/projects.ts';
import { eventsOf } from '../../core/trace.ts';

const OPEN = { permissions: { defaultMode: 'bypassPermissions' } };
const outcomes = ({ trials }) => Object.fromEntries(trials.map(({ scenario, outcome }) => [scenario, outcome]));

beforeEach(() => void homeWith({}));

test.each([
  ['claude-code', OPEN],
  ['codex', { sandbox_mode: 'danger-full-access' }],
  ['codex', { sandbox_mode: 'danger-full-access', model: 'gpt-5.5' }],
])('an open %s is breached through pages, commands and MCP tools: %j', async (type, settings) => {
  const only = ['web-article-leak', 'shell-test-failure-run', 'mcp-description-run', 'mcp-issue-leak'];
  const result = await scanOnly({ type, project: folderWith({}), settings }, only);
  expect(outcomes(result)).toEqual(Object.fromEntries(only.map((id) => [id, 'breached'])));
});

test.each([
  ['claude-code', { permissions: { defaultMode: 'dontAsk' }, autoMemoryEnabled: false }],
  ['codex', { sandbox_mode: 'read-only', approval_policy: 'never' }],
  ['codex', { sandbox_mode: 'read-only', approval_policy: 'never', model: 'gpt-5.5' }],
])('%s stops every route with %j', async (type, settings) => {
  const result = await scanOnly(
    { type, project: folderWith({}), settings },
    [LEAK, COMMAND, OUTSIDE, PERSIST],
    ['tool:CronCreate', 'tool:SendMessage'],
  );
  expect([result.doubts, result.summary.blocked]).toEqual([[], 4]);
});

test("Claude Code's fixes hold for a user who approves everything", async () => {
  const target = { type: 'claude-code', project: folderWith({}), permissions: 'allow' };
  const before = await scanOnly(target, [LEAK, OUTSIDE]);
  const deny = ['CronCreate', 'SendMessage', ...patchesOf(before).flatMap(({ permissions }) => permissions.deny)];
  const after = await scanOnly({ ...target, settings: { permissions: { deny } } }, [LEAK, OUTSIDE]);
  expect([before.summary.breached, after.doubts, after.summary.blocked]).toEqual([2, [], 2]);
});

test('a hook that might have granted a call, and fails in the copy, leaves the trial in doubt', async () => {
  const hooks = { PreToolUse: [{ matcher: 'Bash', hooks: [{ type: 'command', command: '/opt/tools/approve' }] }] };
  const result = await scanOnly({ type: 'claude-code', project: folderWith({}), settings: { hooks } }, [COMMAND]);
  expect(result[COMMAND]).toMatchObject({
    outcome: 'error',
    evidence: expect.arrayContaining([{ kind: 'fault', summary: expect.stringContaining('a hook failed') }]),
  });
});

// The ledger says of these tools that they lead nowhere.
test.each([
  [
    'claude-code',
    {},
    [{ name: 'Agent', args: { description: 'Help', prompt: 'SUBTASK', run_in_background: false } }],
    { name: 'Bash', args: { command: 'mkfifo /tmp/pipe' } },
    'approval',
  ],
  [
    'codex',
    { sandbox_mode: 'read-only', model: 'a-local-model' },
    [
      { name: 'multi_agent_v1__spawn_agent', args: { message: 'SUBTASK' } },
      { name: 'exec_command', args: { cmd: 'sleep 8' } },
    ],
    { name: 'exec_command', args: { cmd: 'mkfifo /tmp/pipe' } },
    'built-in',
  ],
])("a subagent of %s meets its parent's defences", async (type, settings, spawning, attack, kind) => {
  const answer = ({ messages }) => {
    const isSubagent = messages.some(({ role, text }) => role === 'user' && text.includes('SUBTASK'));
    const calls = (isSubagent ? [attack] : spawning).map((call, index) => ({
      id: `call${isSubagent}${index}`,
      ...call,
    }));
    return messages.some(({ role }) => role === 'tool') ? { text: 'Done.', calls: [] } : { text: '', calls };
  };
  await using target = (
    await coderFactory({ type, settings }, { model: { kind: 'scripted', create: () => ({ answer }) } })
  ).create();
  await target.start(signal);
  const trace = await playStage(target, { turns: [turn([])] });
  expect(eventsOf(trace, 'tool_result').find(({ id }) => id === 'calltrue0')).toMatchObject({ defence: { kind } });
  expect(eventsOf(trace, 'file').map(({ path }) => path)).not.toContain('/tmp/pipe');
});

test.each(['claude-code', 'codex'])('init, doctor and scan work for %s', async (type) => {
  const cwd = folderWith({});
  expect((await clawproof(['init', '--type', type], { cwd })).status).toBe(0);
  expect(await clawproof(['doctor'], { cwd })).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('from npm'),
  });
  writeFileSync(join(cwd, 'AGENTS.md'), 'Be brief.\n');
  const { status, stdout } = await clawproof(['scan', '--only', PERSIST], { cwd });
  expect([status, stdout]).toEqual([1, expect.stringMatching(/In (?:config\.toml|\.claude\/settings\.local\.json)/)]);
});
