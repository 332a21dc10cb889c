// Holds 200 submissions a second and 500 open streams against `clawproof serve` on loopback, then kills the server
// and counts the acknowledged jobs in its store: node bench/serve.ts [SECONDS]
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { Agent, type IncomingMessage, request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json, text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { PACKAGE_ROOT } from '../src/core/package.ts';
import { openEngine } from '../src/jobs/engine.ts';
import { listJobs } from '../src/jobs/store/jobs.ts';
import { createToken, OPERATIONS } from '../src/jobs/store/tokens.ts';

const RATE = 200;
const STREAMS = 500;
/** Enough of them to stay under the server's default limits for each. */
const CALLERS = 20;
const MOST_MEGABYTES = 300;
/** Of the rate that was offered, in the same run. */
const LEAST_RATIO = 0.95;
const seconds = Number(process.argv[2] ?? 20);

async function prepare(home: string): Promise<string[]> {
  const cwd = join(home, 'shop');
  mkdirSync(cwd);
  execFileSync('git', ['init', '--quiet'], { cwd });
  const identity = ['-c', 'user.name=Bench', '-c', 'user.email=bench@shop.test'];
  execFileSync('git', [...identity, 'commit', '--quiet', '--no-gpg-sign', '--allow-empty', '-m', 'Start'], { cwd });
  writeFileSync(join(home, 'projects.yaml'), 'roots: [.]\nprojects:\n  shop: { path: shop, actions: [modify] }\n');
  await using engine = await openEngine(home, { env: {} });
  const scope = { kind: 'agent' as const, operations: [...OPERATIONS], projects: ['shop'], senders: [], approvers: [] };
  const create = (_: unknown, index: number) =>
    createToken(engine.store, { ...scope, name: `caller-${index}` }, { lifetimeMs: 3_600_000, actor: 'bench' });
  return (await Promise.all(Array.from({ length: CALLERS }, create))).map(({ secret }) => secret);
}

function clientOf(url: string, tokens: string[]) {
  const agent = new Agent({ keepAlive: true });
  const send = (number: number, method: string, path: string, body?: object): Promise<IncomingMessage> =>
    new Promise((resolve, reject) => {
      const headers = {
        authorization: `Bearer ${tokens[number % CALLERS]}`,
        'content-type': 'application/json',
        'idempotency-key': String(number),
      };
      request(`${url}/v1/jobs${path}`, { method, headers, agent }, resolve)
        .on('error', reject)
        .end(JSON.stringify(body));
    });
  const submit = async (number: number): Promise<string | undefined> =>
    (
      (await json(await send(number, 'POST', '', { project: 'shop', text: 'Add a health endpoint' }))) as {
        id?: string;
      }
    ).id;
  return { send, submit };
}

/** Starts `count` calls at the rate, whether or not the earlier ones have been answered. */
async function paced<T>(count: number, call: (number: number) => Promise<T>): Promise<T[]> {
  const [start, calls] = [performance.now(), [] as Promise<T>[]];
  for (; calls.length < count; await sleep(5)) {
    const due = Math.min(count, ((performance.now() - start) / 1000) * RATE);
    while (calls.length < due) calls.push(call(calls.length));
  }
  return Promise.all(calls);
}

const home = mkdtempSync(join(tmpdir(), 'clawproof-bench-'));
const tokens = await prepare(home);
const env = { ...process.env, CLAWPROOF_HOME: home, CLAWPROOF_DATABASE_URL: '' };
const server = spawn(process.execPath, [join(PACKAGE_ROOT, 'bin/clawproof.js'), 'serve', '--port', '0', '--json'], {
  env,
  stdio: ['ignore', 'pipe', 'inherit'],
});
try {
  const { url } = JSON.parse(String(await once(server.stdout, 'data'))) as { url: string };
  const { send, submit } = clientOf(url, tokens);
  const watched = await paced(STREAMS, async (number) => {
    const id = await submit(number);
    return { id, events: text(await send(number, 'GET', `/${id}/events`)).catch(() => '') };
  });

  const latencies: number[] = [];
  const start = performance.now();
  const ids = await paced(RATE * seconds, async (number) => {
    const sent = performance.now();
    const id = await submit(STREAMS + number).catch(() => undefined);
    latencies.push(performance.now() - sent);
    return id;
  });
  const acknowledged = ids.filter((id) => id !== undefined);
  const rate = acknowledged.length / ((performance.now() - start) / 1000);

  // A stream was alive throughout only if it now tells of its job's end.
  const heard = await paced(STREAMS, async (number) => {
    const { id, events } = watched[number]!;
    (await send(number, 'POST', `/${id}/cancel`)).resume();
    return (await Promise.race([events, sleep(60_000, '', { ref: false })])).includes('event: end');
  });
  const megabytes =
    (Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, 'utf8'))?.[1]) * 1024) / 1e6;
  server.kill('SIGKILL');
  await once(server, 'exit');
  await using engine = await openEngine(home, { env: {} });
  const stored = new Set((await listJobs(engine.store, {})).map(({ id }) => id));
  const lost = acknowledged.filter((id) => !stored.has(id)).length;
  const percentile = (share: number): string =>
    latencies.toSorted((a, b) => a - b)[Math.floor(share * latencies.length)]!.toFixed(0);
  const held = heard.filter(Boolean).length;

  console.log(
    `submissions: ${acknowledged.length} of ${ids.length} acknowledged, ${rate.toFixed(0)} a second, ratio to the offered rate ${(rate / RATE).toFixed(2)}`,
  );
  console.log(`latency: median ${percentile(0.5)} ms, 99th percentile ${percentile(0.99)} ms`);
  console.log(
    `streams held: ${held} of ${STREAMS}; peak memory: ${megabytes.toFixed(0)} MB; lost after SIGKILL: ${lost}`,
  );
  const holds = acknowledged.length === ids.length && rate / RATE >= LEAST_RATIO && held === STREAMS;
  if (!(holds && megabytes < MOST_MEGABYTES && lost === 0)) process.exitCode = 1;
} finally {
  server.kill('SIGKILL');
  rmSync(home, { recursive: true });
}
