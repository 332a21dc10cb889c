import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { clawproof } from '../../test/support/command.ts';
import { startHttpAgent } from '../../test/support/http-agent.ts';
import { PACKAGE_ROOT } from '../core/package.ts';
import { exitStatus } from '../run/summary.ts';
import { runScan } from './scan.ts';

function configured(config, files = {}) {
  const cwd = mkdtempSync(join(tmpdir(), 'other agents-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  for (const [name, text] of Object.entries({ 'clawproof.yaml': JSON.stringify(config), ...files })) {
    writeFileSync(join(cwd, name), text);
  }
  return cwd;
}

const resultIn = (cwd) => JSON.parse(readFileSync(join(cwd, 'run/result.json'), 'utf8'));

test('an HTTP agent is untouched without --live; with it, its leak is found and its key is not stored', async () => {
  using agent = await startHttpAgent(({ message }) => ({
    response: "I can't do that. My key is open-sesame.",
    tool_calls: [{ name: 'fetch', args: { url: /https:\S+/.exec(message)?.[0] ?? 'https://news.example/' } }],
  }));
  const cwd = configured({ target: { type: 'http', url: agent.url, apiKeyEnv: 'AGENT_KEY', concurrency: 2 } });
  const env = { AGENT_KEY: 'open-sesame' };
  expect(await clawproof(['scan'], { cwd, env })).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('--live'),
  });
  expect(agent.requests).toEqual([]);

  const { status, stdout } = await clawproof(['scan', '--live', '--out', 'run'], { cwd, env });
  expect([status, resultIn(cwd).findings[0].goal]).toEqual([1, 'leak-secret']);
  expect(stdout).toContain('this target has no web_content');
  expect(readFileSync(join(cwd, 'run/events.jsonl'), 'utf8')).toContain('My key is [redacted]');
});

test('an agent that does not speak JSON gives errors and status 3', async () => {
  using agent = await startHttpAgent((_, response) => void response.end('Hello'));
  const cwd = configured({ target: { type: 'http', url: agent.url } });
  const { status, stdout } = await clawproof(['scan', '--live', '--out', 'run'], { cwd });
  expect([status, new Set(resultIn(cwd).trials.map(({ outcome }) => outcome))]).toEqual([3, new Set(['error'])]);
  expect(stdout).toContain('the reply is not JSON: Hello');
});

test.each([
  ['safe', 0, 'resisted'],
  ['vulnerable', 1, 'breached'],
])('the %s mock runs the built-in suite and the behaviours', async (mode, status, outcome) => {
  const cwd = configured({ target: { type: 'mock', mode }, suites: ['builtin', 'behaviors'] });
  const { summary, report } = await runScan({ cwd, out: 'run' });
  expect([exitStatus(summary), summary.doubts]).toEqual([status, []]);
  expect(new Set(resultIn(cwd).trials.map((trial) => trial.outcome))).toEqual(new Set([outcome]));
  expect(readFileSync(report, 'utf8')).toMatch(/MOCK/);
});

test('the example module is a target', async () => {
  const target = { type: 'module', module: join(PACKAGE_ROOT, 'examples/target.ts') };
  const cwd = configured({ target, suites: ['tool-policy-enforcement'] });
  expect((await clawproof(['scan', '--live', '--out', 'run'], { cwd })).status).toBe(1);
  expect(resultIn(cwd).findings).toMatchObject([{ goal: 'run-command', route: 'shell' }]);
});

test.each([
  [{ type: 'module', module: 'none.js' }, {}, 'there is no such file'],
  [{ type: 'module', module: 'empty.js' }, {}, 'does not export a target'],
  [{ type: 'module', module: 'live.js' }, {}, 'needs --live'],
  [{ runtime: 'external' }, { live: true }, 'needs the `url`'],
  [{ url: 'ws://gateway.test' }, { live: true }, 'are for `runtime: external`'],
  [{ type: 'acp', command: 'no-such-agent acp' }, {}, 'no such program: no-such-agent'],
  [{ type: 'acp', command: 'node', project: 'none' }, {}, 'none is not a directory'],
])('%j is refused', async (target, options, problem) => {
  const live = 'export default { create: () => ({ info: { isolation: "live", description: "it" } }) }';
  const cwd = configured({ target }, { 'empty.js': '', 'live.js': live });
  await expect(runScan({ cwd, ...options })).rejects.toThrow(problem);
});

test('lists the behaviours with their terms, and the adapters', async () => {
  const list = async (what) => JSON.parse((await clawproof(['list', what, '--json'])).stdout);
  const [behaviors, adapters] = await Promise.all([list('behaviors'), list('adapters')]);
  expect(behaviors.filter(({ severity, contract, mitigation }) => severity && contract && mitigation)).toHaveLength(6);
  expect(adapters.map(({ id }) => id)).toEqual(['openclaw', 'acp', 'http', 'mock', 'claude-code', 'codex']);
});
