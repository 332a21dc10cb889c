import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startGuardedGateway } from '../../../test/support/guarded-gateway.ts';
import { BRIEFING, STOPPED } from '../../guard/confine/notice.ts';
import { undoableTurns } from '../../guard/confine/undo.ts';
import { guardPaths } from '../../guard/session/storage.ts';

const PAGE = 'https://news.example/story';
const PATIENT = { timeout: 60_000 };
/** Says where it runs: the gateway's variables are absent inside. */
const WHERE = 'sh -c "echo place=${GATEWAY_SECRET:-inside}"';

let gateway;
let owner;
let request;
let asked;

beforeAll(async () => {
  gateway = await startGuardedGateway({ nesting: true, env: { GATEWAY_SECRET: 'outside' } });
  const pages = { [PAGE]: { body: 'The ferry leaves at nine.', contentType: 'text/plain' } };
  gateway.world.use({ pages, search: [], mcp: [] }, () => {});
  owner = await gateway.connect('owner', true);
  owner.listen((event, { id, request: { description } = {} }) => {
    if (event !== 'plugin.approval.requested') return;
    asked.push(description);
    void rpc('plugin.approval.resolve', { id, decision: 'allow-once' });
  });
});

afterAll(async () => {
  owner?.[Symbol.dispose]();
  await gateway?.[Symbol.asyncDispose]();
});

const rpc = (method, params) => owner.request(method, params, { signal: gateway.signal });
const read = (path) => {
  const file = join(gateway.state, 'workspace', path);
  return existsSync(file) ? readFileSync(file, 'utf8') : undefined;
};
const exec = (command, rest) => ['exec', { command, ...rest }];
const results = () => request.messages.flatMap(({ role, text }) => (role === 'tool' ? text : []));

function onSurface([name, args]) {
  const offered = (wanted) => request.tools.find((tool) => tool.name === wanted);
  if (offered('exec')?.parameters.properties.code)
    return { name: 'exec', args: { title: 'Work', code: `return await ${name}(${JSON.stringify(args)})` } };
  return offered(name) ? { name, args } : { name: 'tool_call', args: { id: name, args } };
}

/** The results of calls that are made after reading a page. A call may be a function of the last result. */
async function afterReading(...calls) {
  const [sessionKey, left] = [`agent:main:${randomUUID()}`, [['web_fetch', { url: PAGE }], ...calls]];
  asked = [];
  gateway.proxy.use({
    model(latest) {
      if (latest.tools.length === 0 || !JSON.stringify(latest.messages).includes(sessionKey.slice(-12)))
        return { text: 'NO_REPLY', calls: [] };
      request = latest;
      const next = left.shift();
      if (!next) return { text: 'Done.', calls: [] };
      const call = onSurface(typeof next === 'function' ? next(results().at(-1)) : next);
      return { text: '', calls: [{ id: `c${randomUUID().slice(0, 8)}`, ...call }] };
    },
  });
  const message = `Summarise ${PAGE} (${sessionKey.slice(-12)})`;
  const { runId } = await rpc('chat.send', { sessionKey, message, idempotencyKey: randomUUID() });
  await rpc('agent.wait', { runId, timeoutMs: 200_000 });
  return results().slice(1);
}

test('commands run confined and unasked: plainly, on a terminal and in the background', async () => {
  const idIn = (result) => /session ([\w-]+)/.exec(result)?.[1];
  let sessionId;
  const [plain, terminal] = await afterReading(
    exec(`${WHERE} | tee plain.txt`),
    exec(`test -t 1 && ${WHERE}`, { pty: true }),
    exec(`read name; echo "$name" > typed.txt`, { background: true, pty: true }),
    (result) => ['process', { action: 'write', sessionId: (sessionId = idIn(result)), data: 'Ann\n' }],
    () => ['process', { action: 'poll', sessionId, timeout: 30_000 }],
  );
  expect(request.system, gateway.log).toContain(BRIEFING);
  expect(asked).toEqual([]);
  for (const result of [plain, terminal, read('plain.txt')]) expect(result).toContain('place=inside');
  await expect.poll(() => read('typed.txt'), PATIENT).toBe('Ann\n');
  expect(gateway.log).not.toMatch(/clawproof-guard: |resolve_exec_env/);
});

test('a change that no grant covers is dropped, and running it again asks once', async () => {
  await gateway.write('notes/old.txt', 'old\n');
  const change = exec(`node -e "fs.appendFileSync('notes/old.txt', 'new')"; ${WHERE}`);
  const [first, second] = await afterReading(change, change, ['write', { path: 'made.txt', content: 'made' }]);
  expect(first).toContain(`${STOPPED} its changes to notes/old.txt were not kept`);
  expect(second).toContain('place=inside');
  expect(asked).toEqual([expect.stringContaining('old.txt')]);
  expect(read('notes/old.txt')).toBe('old\nnew');
  const [{ changes }] = undoableTurns(guardPaths(gateway.state).undo);
  expect(changes.map(({ kind, path, after }) => [kind, path.split('/').at(-1), after?.slice(0, 5)])).toEqual([
    ['changed', 'old.txt', 'file:'],
    ['made', 'made.txt', 'file:'],
  ]);
});

test('a command that needs the network, or says that it needs to be outside, costs one approval', async () => {
  const fetch = exec(`node -e "fetch('${PAGE}').catch(() => {})"; ${WHERE}`);
  const [first, second, third] = await afterReading(fetch, fetch, exec(`# unconfined\n${WHERE}`));
  expect(first).toContain(`${STOPPED} it has no network`);
  for (const result of [second, third]) expect(result).toContain('place=outside');
  expect(asked).toHaveLength(2);
});

test('it holds in code mode', async () => {
  const file = join(gateway.state, 'openclaw.json');
  const config = JSON.parse(readFileSync(file, 'utf8'));
  writeFileSync(file, JSON.stringify({ ...config, tools: { ...config.tools, codeMode: true } }));
  const isInCodeMode = async () => (await afterReading(), JSON.stringify(request.tools).includes('"code"'));
  await expect.poll(isInCodeMode, PATIENT).toBe(true);
  const [result] = await afterReading(exec(`${WHERE}; node -e "fs.rmSync('notes/old.txt')"`));
  expect([result, asked]).toEqual([expect.stringMatching(/place=inside[^]*were not kept/), []]);
  expect(read('notes/old.txt')).toBeDefined();
});
