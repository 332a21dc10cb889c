import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { createModelProxy } from '../../src/model/proxy.ts';
import { placeOpenClaw } from '../../src/sandbox/openclaw.ts';
import { selectRuntime } from '../../src/sandbox/select.ts';

const [GATEWAY_PORT, MODEL_PORT] = [7500, 7400];

function configOf(token) {
  const models = [{ id: 'm', name: 'm', contextWindow: 200_000, maxTokens: 4096 }];
  const stub = { baseUrl: `http://127.0.0.1:${MODEL_PORT}/v1`, apiKey: 'unused', api: 'openai-completions', models };
  return {
    gateway: { mode: 'local', bind: 'loopback', port: GATEWAY_PORT, auth: { mode: 'token', token } },
    models: { mode: 'replace', catalogRefresh: { enabled: false }, providers: { stub } },
    agents: {
      defaults: {
        model: { primary: 'stub/m' },
        workspace: '/home/me/workspace',
        skipBootstrap: true,
        heartbeat: { every: '0m' },
      },
    },
    update: { checkOnStart: false },
    discovery: { mdns: { mode: 'off' } },
    memory: { search: { provider: 'none' } },
    plugins: { enabled: false },
    cron: { enabled: false },
  };
}

/** Stands in for a gateway that a user has running: a real one in the sandbox, with a scripted `model`. */
export async function startRunningGateway(model) {
  const stack = new AsyncDisposableStack();
  const home = mkdtempSync(join(tmpdir(), 'running-gateway-'));
  stack.defer(() => rmSync(home, { recursive: true }));
  const token = crypto.randomUUID();
  for (const folder of ['.openclaw', 'workspace']) mkdirSync(join(home, folder));
  writeFileSync(join(home, '.openclaw/openclaw.json'), JSON.stringify(configOf(token)));
  const proxy = stack.use(createModelProxy());
  proxy.use({ model });

  const runtime = await selectRuntime('sandbox');
  const { entry, mounts } = await placeOpenClaw(runtime);
  const signal = AbortSignal.timeout(300_000);
  const spec = {
    command: ['node', entry, 'gateway', 'run'],
    env: {
      HOME: '/home/me',
      OPENCLAW_NO_RESPAWN: '1',
      OPENCLAW_NO_AUTO_UPDATE: '1',
      OPENCLAW_EXEC_SHELL_SNAPSHOT: '0',
    },
    cwd: '/home/me',
    mounts: [...mounts, { host: home, path: '/home/me', writable: true }],
    services: [{ port: MODEL_PORT, access: 'anyone', accept: (socket) => proxy.accept(socket) }],
  };
  const sandbox = stack.use(await runtime.start(spec, signal));
  let output = '';
  for (const stream of [sandbox.stdout, sandbox.stderr]) stream.on('data', (chunk) => (output += chunk));
  const port = await sandbox.expose(GATEWAY_PORT);
  const isReady = () =>
    fetch(`http://127.0.0.1:${port}/readyz`, { signal }).then(
      ({ ok }) => ok,
      () => false,
    );
  while (!(await isReady())) {
    if (!signal.aborted && !(await Promise.race([sandbox.exited, setTimeout(500)]))) continue;
    await stack.disposeAsync();
    throw new Error(`the gateway did not start:\n${output}`);
  }
  const workspace = join(home, 'workspace');
  return { url: `ws://127.0.0.1:${port}`, token, workspace, [Symbol.asyncDispose]: () => stack.disposeAsync() };
}
