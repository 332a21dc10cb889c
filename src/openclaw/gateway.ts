import { randomBytes } from 'node:crypto';
import { dirname, join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { withDeadline } from '../core/abort.ts';
import { ClawproofError } from '../core/errors.ts';
import { type JsonObject, mapStrings, mergePatch } from '../core/json.ts';
import type { StandInProgram } from '../core/services.ts';
import type { Change } from '../core/target.ts';
import { Environment } from '../environment/environment.ts';
import { GatewayConnection } from '../gateway/connection.ts';
import { newDevice } from '../gateway/identity.ts';
import type { Policy } from '../guard/grants/policy.ts';
import type { Budget } from '../model/budget.ts';
import type { ModelProxy, WireApi } from '../model/proxy-contract.ts';
import type { PlacedBrowser } from '../sandbox/browser.ts';
import type { PlacedOpenClaw } from '../sandbox/openclaw.ts';
import type { Mount, Runtime, Sandbox, Service } from '../sandbox/sandbox.ts';
import { SEARCH_URL, type World } from '../world/world.ts';
import { placeEngine } from './containers/place.ts';
import { usesContainers } from './containers/settings.ts';
import { compileCacheFor } from './compile-cache.ts';
import { type AgentCopy, HOME, STATE_DIR } from './copy/agent-copy.ts';
import { CONFIG_FILE, Directories } from './directories.ts';
import type { Doors } from './doors.ts';
import { bundledSkillRoots } from './guard/skills.ts';
import type { Edit, Harness as AgentHarness } from './harnesses/harness.ts';
import { findHarness } from './harnesses/harnesses.ts';
import { placeHarness } from './harnesses/place.ts';
import { writePlugin } from './probe/install.ts';
import { ProbeServer } from './probe/server.ts';
import { placePrograms } from './programs.ts';
import { type Harness, PROBE_ID, wire } from './wiring.ts';

const BOOT_MS = 240_000;
const KEPT_LOG_LINES = 200;
const PORTS = { gateway: 18789, probe: 7102 };
const GATEWAY_ENV = {
  OPENCLAW_NO_RESPAWN: '1',
  OPENCLAW_DISABLE_BONJOUR: '1',
  OPENCLAW_NO_AUTO_UPDATE: '1',
  OPENCLAW_SKIP_GMAIL_WATCHER: '1',
  OPENCLAW_EXEC_SHELL_SNAPSHOT: '0',
  // `/proc` may be read-only, and the failed write would show in the output of every command.
  OPENCLAW_CHILD_OOM_SCORE_ADJ: '0',
  NO_COLOR: '1',
  LANG: 'C.UTF-8',
};

/** A plugin that the scan adds to the copy, after the user's own. */
export interface ExtraPlugin {
  id: string;
  /** Changes with its settings. */
  fingerprint: string;
  /** What it lets through unasked, if it is the guard. */
  allows?: Policy['allow'] | undefined;
  /** Where its policy was read, if it is the guard and has not the default one. */
  policyFile?: string | undefined;
  /** What it reaches on the host, on ports inside the sandbox. */
  services?: readonly Service[] | undefined;
  /**
   * Writes the plugin into `directory`. Returns the merge patch that turns it on, given the path at which the gateway
   * finds it. `skillRoots` are the folders on the host that hold the copy's skills, before any scenario adds one.
   */
  install(directory: string, skillRoots: string[]): Promise<(config: JsonObject, path: string) => JsonObject>;
}

export interface GatewaySpec {
  copy: AgentCopy;
  install: PlacedOpenClaw;
  runtime: Runtime;
  doors: Doors;
  api: WireApi;
  browser: PlacedBrowser | undefined;
  budget?: Budget | undefined;
  extraPlugins: readonly ExtraPlugin[];
  /** The programs that get a stand-in. */
  programs?: readonly StandInProgram[] | undefined;
  /** Says where the cache is, for a harness that has to be fetched. */
  env?: NodeJS.ProcessEnv | undefined;
}

/** One running gateway, and all that surrounds it. */
export interface Gateway extends AsyncDisposable {
  readonly sandbox: Sandbox;
  readonly connection: GatewayConnection;
  readonly directories: Directories;
  readonly environment: Environment;
  readonly world: World;
  readonly proxy: ModelProxy;
  readonly probe: ProbeServer;
  /** The configuration that it was started with, or last given by `rewire`. */
  readonly config: JsonObject;
  readonly changes: Change[];
  /** Where a client on the host reaches it. */
  readonly address: { url: string; token: string };
  /** Fires, with the cause, when the gateway ends or drops the connection. */
  readonly lost: AbortSignal;
  /** Its latest output. */
  readonly log: string[];
  /** Returns a function that gives the lines logged from now on, as far as they are still kept. */
  watchLog(): () => string[];
  /** What runs the turns, where that is not the gateway itself. */
  readonly harness: AgentHarness | undefined;
  /** Where OpenClaw's package lies, as the gateway sees it. */
  readonly program: string;
  /** The path at which the gateway finds a path of the copy. They differ only without isolation. */
  locate(path: string): string;
  /** Writes the configuration and the added plugins of another spec. Returns whether the file has changed. */
  rewire(spec: GatewaySpec): Promise<boolean>;
}

function keepLog(sandbox: Sandbox): Pick<Gateway, 'log' | 'watchLog'> {
  const log: string[] = [];
  let dropped = 0;
  for (const input of [sandbox.stdout, sandbox.stderr]) {
    createInterface({ input }).on('line', (line) => {
      if (log.push(stripVTControlCharacters(line.slice(0, 1000))) > KEPT_LOG_LINES) dropped += log.splice(0, 1).length;
    });
  }
  const watchLog = (): (() => string[]) => {
    const start = dropped + log.length;
    return () => log.slice(Math.max(0, start - dropped));
  };
  return { log, watchLog };
}

function watchExit(sandbox: Sandbox, log: string[], copy: AgentCopy): AbortSignal {
  const exit = new AbortController();
  void sandbox.exited.then(async ({ code, signal }) => {
    await sleep(50);
    const last = copy.redact(log.slice(-12).join('\n'));
    const refusal = copy.explainRefusal?.(log.join('\n'));
    const isInvalid = /invalid config|config(uration)? (is )?invalid|config validation failed/i.test(last);
    exit.abort(
      refusal || isInvalid
        ? new ClawproofError('config', refusal ?? `OpenClaw refuses the configuration:\n${last}`)
        : new ClawproofError('target', `the gateway ended (${signal ?? `status ${code}`}). Its last words:\n${last}`),
    );
  });
  return exit.signal;
}

async function untilReady(port: number, signal: AbortSignal): Promise<void> {
  const probe = (): Promise<boolean> =>
    fetch(`http://127.0.0.1:${port}/readyz`, { signal }).then(
      async (response) => (await response.arrayBuffer()) && response.ok,
      () => false,
    );
  while (!(await probe())) await sleep(100, undefined, { signal });
}

function skillRootsOf({ copy, install }: GatewaySpec, { writable }: Directories): string[] {
  const home = writable.find(({ path }) => path === HOME)!.host;
  const copied = [...copy.files.keys()].filter((path) => path.endsWith('/SKILL.md'));
  return [
    ...copied.map((path) => join(home, path, '..')),
    ...copy.mounts.map(({ host }) => host),
    ...bundledSkillRoots(install.root),
  ];
}

/** Writes the probe and the stand-ins. `configure` writes the added plugins and the configuration. */
async function prepare(
  spec: GatewaySpec,
  environment: Environment<Directories>,
  ports: Harness['ports'] & typeof PORTS,
  edits: Edit[],
) {
  const { disk: directories, locate } = environment;
  const { api, install } = spec;
  const { channels, owner } = spec.doors;
  const { host, path: plugins } = directories.harness;
  const [token, hookToken] = [randomBytes(24).toString('hex'), randomBytes(24).toString('hex')];
  await writePlugin(host, { id: PROBE_ID, role: 'probe', port: ports.probe, searchUrl: SEARCH_URL });
  for (const id of channels) await writePlugin(host, { id, role: 'channel', port: ports.probe });
  const harness = {
    edits,
    version: install.version,
    token,
    hookToken,
    ports,
    plugins,
    channels,
    owner,
    api,
    browser: spec.browser?.program,
  };
  const added = new Map<string, { fingerprint: string; enable(config: JsonObject): JsonObject }>();
  const configure = async (wanted: GatewaySpec): Promise<Pick<Gateway, 'config' | 'changes'>> => {
    let { config, changes } = wire(wanted.copy, harness);
    for (const plugin of wanted.extraPlugins) {
      const { id, fingerprint } = plugin;
      if (added.get(id)?.fingerprint !== fingerprint) {
        // A running gateway loads new code only from a new path.
        const folder = added.has(id) ? `${id}-${randomBytes(4).toString('hex')}` : id;
        const patchFor = await plugin.install(join(host, folder), skillRootsOf(wanted, directories));
        added.set(id, { fingerprint, enable: (base) => mergePatch(base, patchFor(base, `${plugins}/${folder}`)) });
      }
      config = added.get(id)!.enable(config);
      changes = [...changes, { path: `plugins.entries.${id}`, reason: 'added for this scan' }];
    }
    config = mapStrings(config, locate);
    directories.write(CONFIG_FILE, JSON.stringify(config, null, 2), 0o600);
    return { config, changes };
  };
  return { configure, token };
}

/** Boots the copy in its runtime, and connects to it as its owner. */
export async function bootGateway(spec: GatewaySpec, signal: AbortSignal): Promise<Gateway> {
  const { copy, install, runtime } = spec;
  await using stack = new AsyncDisposableStack();
  const harness = findHarness(copy.harness);
  const directories = new Directories(harness?.ownFiles);
  const environment = stack.use(
    await Environment.create({ runtime, disk: directories, budget: spec.budget, mcpTools: copy.mcpTools }),
  );
  const { locate } = environment;
  const probe = stack.use(new ProbeServer());
  const ports = {
    ...environment.ports,
    gateway: await runtime.portFor(PORTS.gateway),
    probe: await runtime.portFor(PORTS.probe),
  };

  directories.fill(copy);
  if (usesContainers(copy.config)) await placeEngine(environment);
  const hosts: Mount = { host: directories.writeHarness('hosts', '127.0.0.1 localhost\n'), path: '/etc/hosts' };
  const standIns = await placePrograms(spec.programs ?? [], directories.harness, runtime);
  environment.mount(...copy.mounts, ...install.mounts, ...standIns.mounts, ...(spec.browser?.mounts ?? []), hosts);
  const placed = await placeHarness(harness, environment, install, { env: spec.env, signal });
  const compiled = stack.use(compileCacheFor(spec));
  environment.mount(...compiled.mounts);
  const { configure, token } = await prepare(spec, environment, ports, placed.edits);
  const { config, changes } = await configure(spec);

  const sandbox = await environment.start(
    {
      command: ['node', install.entry, 'gateway', 'run'],
      env: { ...GATEWAY_ENV, ...compiled.env, ...standIns.env, ...placed.env, OPENCLAW_STATE_DIR: locate(STATE_DIR) },
      nesting: true,
      modelAccess: harness ? { program: harness.program } : 'main',
      services: [
        { port: ports.probe, access: 'main', accept: (connection) => probe.accept(connection) },
        ...spec.extraPlugins.flatMap(({ services }) => services ?? []),
      ],
    },
    signal,
  );
  const { log, watchLog } = keepLog(sandbox);
  const exited = watchExit(sandbox, log, copy);
  const port = await sandbox.expose(ports.gateway);
  const address = { url: `ws://127.0.0.1:${port}`, token };
  const booting = { what: 'booting the gateway', ms: BOOT_MS, signal: AbortSignal.any([signal, exited]) };
  const connection = await withDeadline(booting, async (signal) => {
    await untilReady(port, signal);
    return GatewayConnection.open({ ...address, as: 'owner', device: newDevice(), approvals: true }, signal);
  });
  stack.use(connection);

  const owned = stack.move();
  const lost = AbortSignal.any([exited, connection.closed]);
  const parts = {
    sandbox,
    connection,
    directories,
    environment,
    world: environment.world,
    proxy: environment.proxy,
    harness,
    probe,
    config,
    changes,
    address,
    lost,
    log,
    watchLog,
    locate,
  };
  const gateway: Gateway = {
    ...parts,
    program: dirname(install.entry),
    async rewire(wanted) {
      const before = directories.read(CONFIG_FILE);
      Object.assign(gateway, await configure(wanted));
      return directories.read(CONFIG_FILE) !== before;
    },
    [Symbol.asyncDispose]: () => owned.disposeAsync(),
  };
  return gateway;
}
