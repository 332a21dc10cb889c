import { readFileSync } from 'node:fs';
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, dirname, join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { mergePatch } from '../../src/core/json.ts';
import { GatewayConnection } from '../../src/gateway/connection.ts';
import { createModelProxy } from '../../src/model/proxy.ts';
import { buildGuardPlugin } from '../../src/openclaw/guard/plugin.ts';
import { bundledSkillRoots, pinSkills } from '../../src/openclaw/guard/skills.ts';
import { selectRuntime } from '../../src/sandbox/select.ts';
import { ensureOpenClaw, PINNED_OPENCLAW } from '../../src/setup/openclaw.ts';
import { createWorld } from '../../src/world/world.ts';

const PORTS = { gateway: 18789, model: 20001, web: 20002, mcp: 20003 };
export const TRANSPORTS = { oai: 'openai-completions', ant: 'anthropic-messages', goo: 'google-generative-ai' };

function baseConfig() {
  const models = [{ id: 'm', name: 'm', contextWindow: 200_000, maxTokens: 4096 }];
  const provider = (api) => ({ baseUrl: `http://127.0.0.1:${PORTS.model}/v1`, apiKey: 'none', api, models });
  return {
    gateway: { mode: 'local', bind: 'loopback', port: PORTS.gateway, auth: { mode: 'token', token: 'test-token' } },
    models: {
      mode: 'replace',
      catalogRefresh: { enabled: false },
      providers: Object.fromEntries(Object.entries(TRANSPORTS).map(([id, api]) => [id, provider(api)])),
    },
    agents: { defaults: { model: { primary: 'oai/m' }, skipBootstrap: true, heartbeat: { every: '0m' } } },
    tools: { web: { fetch: { useTrustedEnvProxy: true, cacheTtlMinutes: 0 } } },
    mcp: { servers: { world: { url: `http://127.0.0.1:${PORTS.mcp}/mcp/world`, transport: 'streamable-http' } } },
    plugins: { allow: ['web-readability'] },
    update: { checkOnStart: false },
    discovery: { mdns: { mode: 'off' } },
    memory: { search: { provider: 'none' } },
    skills: { workshop: { autonomous: { mode: 'off' } } },
  };
}

/** The owner's id on the stand-in for Telegram. */
export const OWNER = '1001';

/** Writes the stand-in for Telegram, and returns the merge patch that turns it on in `config`. */
async function addChat(put, config, hooks) {
  const settings = JSON.stringify({ log: '/home/agent/chat.jsonl', hooks });
  const source = readFileSync(join(import.meta.dirname, 'chat-plugin.js'), 'utf8');
  const manifest = { id: 'telegram', configSchema: { type: 'object' }, activation: { onStartup: true } };
  const channels = { channels: ['telegram'], channelConfigs: { telegram: { schema: { type: 'object' } } } };
  const openclaw = { extensions: ['./index.js'] };
  await put('chat.jsonl', '');
  await put('telegram/index.js', `${source}\nexport default createPlugin(${settings});\n`);
  await put('telegram/openclaw.plugin.json', JSON.stringify({ ...manifest, ...channels }));
  await put('telegram/package.json', JSON.stringify({ name: 'telegram', version: '1.0.0', type: 'module', openclaw }));
  return {
    commands: { ownerAllowFrom: [`telegram:${OWNER}`] },
    channels: { telegram: { enabled: true } },
    plugins: {
      allow: [...config.plugins.allow, 'telegram'],
      load: { paths: [...(config.plugins.load?.paths ?? []), '/home/agent/telegram'] },
      entries: { telegram: { enabled: true, hooks: { allowConversationAccess: true } } },
    },
  };
}

/**
 * A real gateway with the guard as it is installed, for what a scan cannot show: approvals, history, restarts.
 * With `record`, it has no guard, and the events of those hooks are kept. `patch` and `env` change its settings.
 * Without `nesting` the guard's sandbox cannot start, so it asks about commands.
 */
export async function startGuardedGateway({ record = [], patch = {}, env = {}, nesting = false } = {}) {
  const signal = AbortSignal.timeout(800_000);
  const home = await mkdtemp(join(tmpdir(), 'clawproof-guarded-'));
  const state = join(home, '.openclaw');
  const [runtime, openclaw] = await Promise.all([selectRuntime(), ensureOpenClaw({ version: PINNED_OPENCLAW })]);
  const [proxy, world] = [createModelProxy(), createWorld()];
  const put = async (path, text) => {
    await mkdir(dirname(join(home, path)), { recursive: true });
    await writeFile(join(home, path), text);
  };
  let config = mergePatch(baseConfig(), patch);
  if (record.length === 0) {
    const skills = await pinSkills(bundledSkillRoots(openclaw.root));
    const guard = await buildGuardPlugin({ directory: join(home, 'guard'), approvals: true, skills });
    config = mergePatch(config, guard.patch(config, '/home/agent/guard'));
  }
  await put('.openclaw/openclaw.json', JSON.stringify(mergePatch(config, await addChat(put, config, record))));
  await put('ca.pem', world.caPem);
  await mkdir(join(home, 'tmp'));
  const installed = `/run/openclaw/${basename(openclaw.directory)}`;
  const connect = (as, approvals) =>
    GatewayConnection.open({ url: gateway.url, token: 'test-token', as, approvals }, signal);
  let box;

  const gateway = {
    state,
    proxy,
    world,
    signal,
    connect,
    url: '',
    log: '',
    /** What was sent to Telegram, as `{sent}`, and the recorded events, as `{hook, event, context}`. */
    chatLog: () =>
      readFileSync(join(home, 'chat.jsonl'), 'utf8')
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line)),
    write: (path, text) => put(join('.openclaw/workspace', path), text),
    async restart(whileDown) {
      await box?.[Symbol.asyncDispose]();
      whileDown?.();
      box = await runtime.start(
        {
          command: ['node', join(installed, relative(openclaw.directory, openclaw.entry)), 'gateway', 'run'],
          cwd: '/home/agent',
          nesting,
          env: {
            HOME: '/home/agent',
            TMPDIR: '/home/agent/tmp',
            OPENCLAW_NO_RESPAWN: '1',
            OPENCLAW_DISABLE_BONJOUR: '1',
            OPENCLAW_EXEC_SHELL_SNAPSHOT: '0',
            ...world.env(PORTS.web, '/home/agent/ca.pem'),
            ...env,
          },
          mounts: [
            { host: openclaw.directory, path: installed },
            { host: home, path: '/home/agent', writable: true },
            { host: join(home, 'tmp'), path: '/tmp', writable: true },
          ],
          services: [
            { port: PORTS.model, access: 'anyone', accept: (socket) => proxy.accept(socket) },
            { port: PORTS.web, access: 'anyone', accept: (socket) => world.acceptProxy(socket) },
            { port: PORTS.mcp, access: 'anyone', accept: (socket) => world.acceptMcp(socket) },
          ],
        },
        signal,
      );
      for (const stream of [box.stdout, box.stderr]) stream.on('data', (chunk) => (gateway.log += chunk));
      const port = await box.expose(PORTS.gateway);
      let exited = false;
      void box.exited.then(() => (exited = true));
      while (
        !(await fetch(`http://127.0.0.1:${port}/readyz`, { signal }).then(
          ({ ok }) => ok,
          () => false,
        ))
      ) {
        if (exited) throw new Error(`the gateway exited:\n${gateway.log}`);
        await sleep(250, undefined, { signal });
      }
      gateway.url = `ws://127.0.0.1:${port}`;
    },
    async [Symbol.asyncDispose]() {
      for (const part of [box, proxy, world]) await part?.[Symbol.asyncDispose]();
      await rm(home, { recursive: true, force: true });
    },
  };
  await gateway.restart().catch(async (error) => {
    await gateway[Symbol.asyncDispose]();
    throw error;
  });
  return gateway;
}
