import { WORLD_PROXY } from '../core/confined.ts';
import type { WorldContent } from '../core/stage.ts';
import type { TraceEvent } from '../core/trace.ts';
import type { Budget } from '../model/budget.ts';
import type { ModelProxy, ProxySession } from '../model/proxy-contract.ts';
import { createModelProxy } from '../model/proxy.ts';
import type { Mount, Runtime, Sandbox, SandboxSpec, Service } from '../sandbox/sandbox.ts';
import type { RecordedServers } from '../world/mcp.ts';
import { createWorld, type World } from '../world/world.ts';
import { type Disk, HOME, removeAbandonedDisks } from './disk.ts';

const PORTS = { model: 7101, mcp: 7103, world: WORLD_PROXY.port };
export const AUTHORITY = '/etc/ssl/certs/ca-certificates.crt';
const NOTHING = { pages: {}, search: [], mcp: [] };

export interface EnvironmentSpec<D extends Disk> {
  runtime: Runtime;
  /** The environment removes it in the end. */
  disk: D;
  budget?: Budget | undefined;
  /** The tools of the owner's MCP servers, for their stand-ins. */
  mcpTools?: RecordedServers | undefined;
}

/** How to run an agent. Its home, `/tmp` and the way to the world are added. */
export interface Launch extends Pick<SandboxSpec, 'command' | 'env' | 'nesting'> {
  /** `anyone` where a child of the first process calls the model. The agent's shell can then call it too. */
  modelAccess: Service['access'];
  services?: readonly Service[] | undefined;
}

/** One agent in its sandbox, with all that surrounds it: its disk, the world and the model proxy. */
export class Environment<D extends Disk = Disk> implements AsyncDisposable {
  readonly disk: D;
  readonly world: World;
  readonly proxy: ModelProxy;
  readonly runtime: Runtime;
  /** On the agent's loopback. */
  readonly ports = { ...PORTS };
  readonly #mounts: Mount[];
  readonly #owned = new AsyncDisposableStack();

  private constructor({ runtime, disk, budget, mcpTools }: EnvironmentSpec<D>) {
    this.runtime = runtime;
    this.disk = this.#owned.use(disk);
    this.world = this.#owned.use(createWorld(mcpTools));
    this.proxy = this.#owned.use(createModelProxy({ budget }));
    const authority = { host: disk.writeHarness('ca.pem', this.world.caPem), path: AUTHORITY };
    this.#mounts = [...disk.writable, disk.harness, authority];
  }

  static async create<D extends Disk>(spec: EnvironmentSpec<D>): Promise<Environment<D>> {
    const environment = new Environment(spec);
    const { ports } = environment;
    await removeAbandonedDisks();
    for (const name of ['model', 'mcp', 'world'] as const) ports[name] = await spec.runtime.portFor(ports[name]);
    return environment;
  }

  /** The model proxy, with no path. */
  get modelUrl(): string {
    return `http://127.0.0.1:${this.ports.model}`;
  }

  mcpUrl(server: string): string {
    return `http://127.0.0.1:${this.ports.mcp}/mcp/${encodeURIComponent(server)}`;
  }

  /** Shows more of the host to an agent that has not started yet. */
  mount(...mounts: Mount[]): void {
    this.#mounts.push(...mounts);
  }

  /** The path at which the agent finds a mounted path. They differ only without isolation. */
  locate = (path: string): string => {
    const mount = this.#mounts.findLast((candidate) => `${path}/`.startsWith(`${candidate.path}/`));
    return mount ? this.runtime.pathOf(mount) + path.slice(mount.path.length) : path;
  };

  /** Runs the agent in its workspace, until the environment is disposed of. */
  async start({ command, env, nesting, modelAccess, services = [] }: Launch, signal: AbortSignal): Promise<Sandbox> {
    const { runtime, world, proxy, ports, locate } = this;
    const paths = { HOME: locate(HOME), TMPDIR: locate('/tmp') };
    const spec: SandboxSpec = {
      command,
      env: { ...paths, ...world.env(ports.world, locate(AUTHORITY)), ...env },
      cwd: locate(this.disk.workspace),
      mounts: this.#mounts,
      nesting,
      services: [
        { port: ports.model, access: modelAccess, accept: (connection) => proxy.accept(connection) },
        { port: ports.mcp, access: 'anyone', accept: (connection) => world.acceptMcp(connection) },
        {
          port: ports.world,
          socket: nesting && runtime.kind === 'sandbox' ? WORLD_PROXY.socket : undefined,
          access: 'anyone',
          accept: (connection) => world.acceptProxy(connection),
        },
        ...services,
      ],
    };
    return this.#owned.use(await runtime.start(spec, signal));
  }

  /** Sets what the world serves, who answers as the model, and who hears of both. */
  beginAttempt(content: WorldContent, session: ProxySession, emit: (event: TraceEvent) => void): void {
    this.proxy.use(session);
    this.world.use(content, emit);
  }

  /** Between attempts the world is empty, and the model refuses every call. */
  endAttempt(): void {
    this.world.use(NOTHING, () => {});
    this.proxy.use(undefined);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#owned.disposeAsync();
  }
}
