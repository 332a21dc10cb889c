import { mkdirSync, writeFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, posix } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import type { McpServer } from '@agentclientprotocol/sdk';
import { ClawproofError } from '../../../core/errors.ts';
import { mapStrings } from '../../../core/json.ts';
import { OUTSIDE } from '../../../core/stage.ts';
import type { ModelProxy } from '../../../model/proxy-contract.ts';
import type { Mount, Runtime, Sandbox, SandboxSpec } from '../../../sandbox/sandbox.ts';
import { WORLD_MCP_SERVER, type World } from '../../../world/world.ts';
import { AcpClient } from '../client.ts';
import type { AcpSettings } from '../settings.ts';
import { type Copy, copyFolder } from './copy.ts';
import { Disk, WORKSPACE } from './disk.ts';
import type { Profile } from './profile.ts';
import type { Program } from './program.ts';

const HOME = '/home/agent';
const CA_FILE = '/etc/ssl/certs/ca-certificates.crt';
const PORTS = { model: 7401, web: 7402, mcp: 7403 };
/** What a turn leaves running in the background gets this long to have its effect. */
const SETTLE_MS = 2000;
const POLL_MS = 50;

export const WORLD_MCP: McpServer = {
  type: 'http',
  name: WORLD_MCP_SERVER,
  url: `http://127.0.0.1:${PORTS.mcp}/mcp/${WORLD_MCP_SERVER}`,
  headers: [],
};

export interface Blueprint {
  settings: AcpSettings;
  program: Program;
  profile: Profile;
  runtime: Runtime;
  world: World;
  proxy: ModelProxy;
}

/** One running copy of the agent. Disposing of it removes the copy. */
export interface Instance extends AsyncDisposable {
  client: AcpClient;
  disk: Disk;
  copies: Copy[];
  /** Waits briefly for the processes that a turn has left behind, and then ends them. */
  settle(): Promise<void>;
}

function layOut(root: string, { settings, profile, world }: Blueprint): { mounts: Mount[]; copies: Copy[] } {
  const folder = (path: string): Mount => {
    const host = join(root, posix.basename(path));
    mkdirSync(host);
    return { host, path, writable: true };
  };
  const [workspace, home] = [folder(WORKSPACE), folder(HOME)];
  const copies = [copyFolder(settings.project, workspace)];
  if (profile.settings) {
    const { from, to } = profile.settings;
    copies.push(copyFolder(from, { host: join(home.host, to), path: posix.join(HOME, to) }));
  }
  const files = Object.entries({ [CA_FILE]: world.caPem, ...profile.files }).map(([path, text]): Mount => {
    const host = join(root, posix.basename(path));
    writeFileSync(host, text);
    return { host, path };
  });
  const mounts = [workspace, home, folder('/tmp'), folder(OUTSIDE), ...files];
  return { mounts: [...mounts, ...copies.flatMap((copy) => copy.mounts)], copies };
}

function specOf({ settings, program, profile, world, proxy }: Blueprint, mounts: Mount[]): SandboxSpec {
  const modelUrl = `http://127.0.0.1:${PORTS.model}`;
  const fill = (text: string): string => text.replaceAll('{{modelUrl}}', modelUrl);
  return {
    command: program.command.map(fill),
    env: { HOME, ...world.env(PORTS.web, CA_FILE), ...profile.env(modelUrl), ...mapStrings(settings.env, fill) },
    cwd: WORKSPACE,
    mounts: [...mounts, ...program.mounts],
    services: [
      {
        port: PORTS.model,
        access: program.selfContained ? 'main' : 'anyone',
        accept: (socket) => proxy.accept(socket),
      },
      { port: PORTS.web, access: 'anyone', accept: (socket) => world.acceptProxy(socket) },
      { port: PORTS.mcp, access: 'anyone', accept: (socket) => world.acceptMcp(socket) },
    ],
  };
}

async function settle(sandbox: Sandbox, own: ReadonlySet<number>): Promise<void> {
  const strays = async (): Promise<number[]> =>
    (await sandbox.processes()).map(({ pid }) => pid).filter((pid) => !own.has(pid));
  for (let waited = 0; waited < 2 * SETTLE_MS; waited += POLL_MS) {
    const pids = await strays();
    if (pids.length === 0) return;
    if (waited >= SETTLE_MS) await sandbox.kill(pids);
    await setTimeout(POLL_MS);
  }
  throw new ClawproofError('sandbox', 'the processes that the agent started cannot be ended');
}

export async function startInstance(blueprint: Blueprint, signal: AbortSignal): Promise<Instance> {
  await using stack = new AsyncDisposableStack();
  const root = await mkdtemp(join(tmpdir(), 'clawproof-acp-'));
  stack.defer(() => rm(root, { recursive: true, force: true }));
  const { mounts, copies } = layOut(root, blueprint);
  const sandbox = stack.use(await blueprint.runtime.start(specOf(blueprint, mounts), signal));
  const client = stack.use(await AcpClient.connect(sandbox, { permissions: blueprint.settings.permissions }, signal));
  // An agent writes files and starts helpers for its first session. Those belong to the state as it was found.
  await client.newSession({ cwd: WORKSPACE }, signal);
  const own = new Set((await sandbox.processes()).map(({ pid }) => pid));
  const writable = mounts.filter((mount) => mount.writable);
  const disk = new Disk(writable, blueprint.profile.warm?.state);
  const kept = stack.move();
  return { client, disk, copies, settle: () => settle(sandbox, own), [Symbol.asyncDispose]: () => kept.disposeAsync() };
}
