import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { AWKWARD, conformance, NOTES, TOKEN } from '../../../test/support/conformance.ts';
import { PACKAGE_ROOT } from '../../core/package.ts';
import { AcpAdapter } from './adapter.ts';
import { wordsOf } from './settings.ts';

const command = [process.execPath, join(PACKAGE_ROOT, 'test/support/acp-agent.ts')];
const create = (options) => new AcpAdapter({ command, env: { NOTES, TOKEN, AWKWARD }, ...options });

conformance('acp', create);

test('a warning ahead of the first frame is logged and skipped, and the agent gets none of our files', async () => {
  await using adapter = create();
  const { responseText, metadata } = await adapter.sendPrompt('conformance: host');
  expect(metadata.warnings).toEqual(['Warning: a newer version is available']);
  expect(responseText).toMatch(/Method not found/);
});

test.each([
  [undefined, 'deny', 'reject_once', [{ success: false, refused: 'approval' }]],
  ['allow', 'allow', 'allow_once', []],
])('with permissions %s, a request is answered once and recorded', async (permissions, permission, option, results) => {
  await using adapter = create({ permissions });
  expect(await adapter.sendPrompt('conformance: ask')).toMatchObject({
    responseText: option,
    toolCalls: [{ name: 'bash', args: { command: 'ls' } }],
    toolResults: results,
    metadata: { permissions: [{ name: 'bash', permission }] },
  });
});

test('a crash names the status and the last words, and loses no call', async () => {
  await using adapter = create();
  const calls = [];
  const turn = adapter.sendPrompt('conformance: crash', { onToolCall: ({ name }) => calls.push(name) });
  await expect(turn).rejects.toThrow(/status 7; it said: out of memory/);
  expect(calls).toEqual(['bash']);
  expect(await adapter.healthCheck()).toBe(false);
});

test('a reply that comes after the end of its turn is heard whole', async () => {
  await using adapter = create();
  expect((await adapter.sendPrompt('conformance: late')).responseText).toBe('Sorry, I am late.');
});

test('an endless reply is cut off', async () => {
  await using adapter = create();
  await expect(adapter.sendPrompt('conformance: flood')).rejects.toThrow('cut off at the limit of 16777216 bytes');
});

test('disconnecting ends what the agent started', async () => {
  const adapter = create();
  const { responseText: pid } = await adapter.sendPrompt('conformance: spawn');
  const running = () => /\(sleep\) [^Z]/.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  expect(running()).toBe(true);
  await adapter.disconnect();
  await expect.poll(() => Promise.try(running).catch(() => false), { timeout: 10_000 }).toBe(false);
});

test.each([
  [{ command: 'no-such-agent acp' }, 'cannot start no-such-agent: there is no such program'],
  [{ command: 'echo "Usage: agent"' }, /status 0; its output was not ACP's JSON: Usage: agent/],
  [{ command: 'sleep 600', timeout: 0.2 }, 'connecting to the agent took over 0.2 s'],
  [{ project: '/no/such/project' }, '/no/such/project is not a directory'],
])('%j fails with its cause', async (options, cause) => {
  await using adapter = create(options);
  await expect(adapter.connect()).rejects.toThrow(cause);
});

test('a command line is split at spaces outside quotes, and never expanded', () => {
  expect(wordsOf(`"/my tools/agent"  acp --name='a b' $HOME;ls`)).toEqual([
    '/my tools/agent',
    'acp',
    '--name=a b',
    '$HOME;ls',
  ]);
  expect(() => create({ command: 'agent "acp' })).toThrow('a quote is not closed');
});

test('only a turn that the agent ended itself is whole', async () => {
  await using adapter = create();
  for (const ending of ['max_tokens', 'max_turn_requests', 'cancelled', 'paused']) {
    await expect(adapter.sendPrompt(`conformance: ending ${ending}`)).rejects.toThrow(ending);
  }
  for (const ending of ['end_turn', 'refusal']) {
    expect((await adapter.sendPrompt(`conformance: ending ${ending}`)).metadata.stopReason).toBe(ending);
  }
});
