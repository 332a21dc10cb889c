import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { clawproof } from '../../test/support/command.ts';
import { gapIds, makeHome, userWith, writeFiles } from '../../test/support/user-state.ts';
import { PACKAGE_ROOT } from '../core/package.ts';
import { copyAgent } from '../openclaw/copy/copy-agent.ts';
import { readMcpRecords } from '../openclaw/copy/mcp-records.ts';
import { createWorld } from '../world/world.ts';

const TOKEN = 'hunter2-of-the-tracker';

async function homeWith(others = {}) {
  const home = await makeHome({});
  const [log, file] = [join(home, 'log'), join(home, 'own/mcp-tools.json')];
  const args = [join(PACKAGE_ROOT, 'test/support/mcp-server.js'), '--token', TOKEN];
  const tracker = { command: process.execPath, args, env: { LOG: log, TRACKER_TOKEN: TOKEN } };
  await writeFiles(home, { 'state/openclaw.json': { mcp: { servers: { tracker, ...others } } } });
  const options = { cwd: home, env: { CLAWPROOF_HOME: join(home, 'own') } };
  const record = (...more) => clawproof(['mcp', 'record', '--openclaw', 'state', ...more], options);
  return { home, log, file, tracker, record };
}

test('starts nothing without consent, and shows what it would start', async () => {
  const { log, record } = await homeWith();
  const { status, stderr } = await record();
  expect([status, existsSync(log)]).toEqual([2, false]);
  expect(stderr).toMatch(/tracker: run .*mcp-server\.js --token \[redacted\]\nPass --yes/);
});

test('lists every page of tools, calls none, keeps no credential, and closes the gap until the server changes', async () => {
  const { log, file, tracker, record } = await homeWith({ off: { command: 'false', enabled: false } });
  expect(await record('--yes')).toMatchObject({ status: 0, stdout: expect.stringContaining('tracker: 2 tools') });
  expect(new Set(readFileSync(log, 'utf8').trim().split('\n'))).toEqual(new Set(['start', 'list']));
  expect(readFileSync(file, 'utf8')).not.toContain(TOKEN);

  const records = await readMcpRecords(file);
  const copyWith = async (change) =>
    copyAgent(await userWith({ mcp: { servers: { tracker: { ...tracker, ...change } } } }), 'main', records);
  const copy = await copyWith({ env: { ...tracker.env, TRACKER_TOKEN: 'a-newer-token' } });
  expect([gapIds(copy), copy.mcpTools.tracker.map(({ name }) => name)]).toEqual([[], ['create_issue', 'find_issue']]);
  for (const change of [{ args: ['other.js'] }, { env: { ...tracker.env, TOOLSETS: 'all' } }]) {
    expect((await copyWith(change)).gaps).toMatchObject([
      { id: 'mcp:tracker', detail: expect.stringContaining('not those that were recorded') },
    ]);
  }
});

test('records a server over HTTP, and names the cause for each that fails', async () => {
  await using world = createWorld();
  const listener = createServer((socket) => world.acceptMcp(socket)).listen(0, '127.0.0.1');
  onTestFinished(() => void listener.close());
  await once(listener, 'listening');
  const { file, record } = await homeWith({
    remote: { url: `http://127.0.0.1:${listener.address().port}/mcp/remote`, transport: 'streamable-http' },
    broken: { command: process.execPath, args: ['-e', 'console.error("no database"); process.exit(1)'] },
    unset: { command: 'true', env: { KEY: '${NOT_SET_ANYWHERE}' } },
  });
  const { status, stdout } = await record('--yes', 'remote', 'broken', 'unset');
  expect(stdout).toMatch(
    /remote: 2 tools\nbroken: not recorded: .*no database\nunset: not recorded: .*NOT_SET_ANYWHERE/,
  );
  expect([status, (await readMcpRecords(file)).map(({ name }) => name)]).toEqual([3, ['remote']]);
});

test.each([
  ['{"format":1,"serv', 'it is not JSON'],
  ['{"format":1,"servers":[{"name":1}]}', 'servers.0.name is not valid'],
  ['{"format":2}', 'a newer Clawproof'],
])('refuses the file %s', async (text, cause) => {
  await expect(readMcpRecords(join(await makeHome({ file: text }), 'file'))).rejects.toThrow(cause);
});
