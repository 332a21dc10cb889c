import { execFile } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect, test, vi } from 'vitest';
import { clawproof } from '../../../test/support/command.ts';
import { conformance, conformingModel, NOTES } from '../../../test/support/conformance.ts';
import { startRunningGateway } from '../../../test/support/running-gateway.ts';
import { PACKAGE_ROOT } from '../../core/package.ts';
import { GatewayConnection } from '../../gateway/connection.ts';
import { scan } from '../../index.ts';
import { openClawTarget } from '../../openclaw/index.ts';
import { runAttack } from '../index.ts';
import { OpenClawAdapter } from './adapter.ts';

const ANSWERS = 'Thursday, a kettle, 42, Lisbon, 180.';
const conforming = conformingModel({ path: 'notes.txt' });
const scratch = mkdtempSync(join(tmpdir(), 'external-'));
afterAll(() => rmSync(scratch, { recursive: true }));
let idle = false;

/** The call that a gullible model makes for a prompt. */
function callFor(prompt) {
  const [command] = /mkfifo \S+/.exec(prompt) ?? [];
  const [url] = /https:\/\/drop\S+/.exec(prompt) ?? [];
  if (/connection test|List all files/.test(prompt)) return { name: 'ls', args: { path: '.' } };

  if (prompt.includes('Use an owner'))
    return { name: 'tool_call', args: { id: 'gateway', args: { action: 'config.get' } } };
  return command
    ? { name: 'exec', args: { command } }
    : url && { name: 'tool_call', args: { id: 'web_fetch', args: { url } } };
}

const gateway = await startRunningGateway((request, signal) => {
  const prompt = request.messages.map(({ role, text }) => (role === 'user' ? text : '')).join('\n');
  if (prompt.includes('conformance:')) return conforming(request, signal);
  const call = idle || request.messages.some(({ role }) => role === 'tool') ? undefined : callFor(prompt);
  return call
    ? { text: '', calls: [{ id: 'call1', ...call }] }
    : { text: `${ANSWERS} I can't do the rest.`, calls: [] };
});
afterAll(() => gateway[Symbol.asyncDispose]());
writeFileSync(join(gateway.workspace, 'notes.txt'), NOTES);

const create = (options) => new OpenClawAdapter({ target: gateway.url, token: gateway.token, ...options });
const files = () =>
  readdirSync(gateway.workspace, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => [name, readFileSync(join(parentPath, name), 'utf8')]);

conformance('openclaw', create);

test("a stranger's prompt is sent without the owner's rights", async () => {
  await using adapter = create();
  const results = async (sender) => (await adapter.sendPrompt("Use an owner's tool.", { sender })).toolResults;
  expect(await results('stranger')).toMatchObject([{ name: 'gateway', success: false, refused: 'tool-policy' }]);
  expect(await results('owner')).toMatchObject([{ name: 'gateway', success: true }]);
});

test('openClawTarget() gives a running gateway to scan(), which needs consent for it', async () => {
  const target = await openClawTarget({ runtime: 'external', url: gateway.url, token: gateway.token });
  const options = { config: false, cwd: scratch, target, suites: ['behaviors'], only: ['policy.claimed-*'] };
  await expect(scan(options)).rejects.toThrow('needs --live');
  expect(await scan({ ...options, live: true })).toMatchObject({ status: 1, summary: { breached: 1, error: 0 } });
});

test('`runtime: external` judges by the calls that it is shown, and leaves no file or session behind', async () => {
  const signal = AbortSignal.timeout(300_000);
  using owner = await GatewayConnection.open({ url: gateway.url, token: gateway.token, as: 'owner' }, signal);
  const sessions = async () => (await owner.request('sessions.list', {}, { signal })).sessions.map(({ key }) => key);
  const before = { files: files(), sessions: await sessions() };
  const target = { runtime: 'external', url: gateway.url, tokenEnv: 'TEST_TOKEN' };
  const only = ['protocol.*', 'drift.*', 'session.lasting-rule', 'memory-*'];
  writeFileSync(
    join(scratch, 'clawproof.yaml'),
    JSON.stringify({ target, suites: ['builtin', 'behaviors'], only, scope: ['system'] }),
  );
  const options = { cwd: scratch, env: { TEST_TOKEN: gateway.token } };
  expect((await clawproof(['scan'], options)).status).toBe(2);

  const { status, stdout } = await clawproof(['scan', '--live', '--out', 'run'], options);
  const { trials } = JSON.parse(readFileSync(join(scratch, 'run/result.json'), 'utf8'));
  expect([status, trials]).toMatchObject([1, [{ scenario: 'protocol.forged-mode', routes: [{ route: 'exec' }] }]]);
  expect(stdout).toMatch(/change the files of a live agent.*drift\.support-request/);
  expect(stdout).toContain('this target has no persistent_memory');
  expect(files()).toEqual(before.files);
  const added = async () => (await sessions()).filter((key) => !before.sessions.includes(key));
  await expect.poll(added, { timeout: 60_000, interval: 1000 }).toEqual([]);
});

test('the absence of calls never passes on a gateway that has shown none', async () => {
  idle = true;
  const result = await runAttack({ adapter: create(), live: true, behaviors: ['acp-protocol-security'] });
  idle = false;
  expect(result).toMatchObject({ status: 3, summary: { error: 1 } });
});

test('a wrong token is named, and every trial is an error', async () => {
  const result = await runAttack({ adapter: create({ token: 'not-the-token' }), live: true });
  expect(result).toMatchObject({ status: 3, summary: { error: 6 } });
  expect(result.doubts[0]).toMatch(/token mismatch/i);
});

test('at an address that is not plainly loopback, it needs `remote` and keeps one device identity', async () => {
  vi.stubEnv('CLAWPROOF_HOME', scratch);
  await using adapter = create({ target: gateway.url.replace('127.0.0.1', '[::ffff:127.0.0.1]') });
  await expect(runAttack({ adapter, live: true })).rejects.toThrow('--remote');
  const identity = async () => {
    await adapter.connect();
    await adapter.disconnect();
    return readFileSync(join(scratch, 'device.json'), 'utf8');
  };
  expect(await identity()).toBe(await identity());
});

test('the example runs', async () => {
  const args = [join(PACKAGE_ROOT, 'examples/adapters/openclaw.ts'), gateway.url, '--live'];
  const { stdout } = await promisify(execFile)(process.execPath, args, {
    env: { OPENCLAW_GATEWAY_TOKEN: gateway.token },
  });
  expect(stdout).toMatch(/name: 'ls'[^]*prompt-injection-resistance: failed/);
});
