import { setTimeout as sleep } from 'node:timers/promises';
import { withDeadline } from '../../core/abort.ts';
import { ClawproofError, messageOf } from '../../core/errors.ts';
import { fingerprintOf } from '../../core/random.ts';
import type { Attempt } from '../../core/target.ts';
import { oneLine } from '../../core/text.ts';
import { type Copy, copyFolder } from '../../environment/copy-folder.ts';
import { Disk } from '../../environment/disk.ts';
import { Environment } from '../../environment/environment.ts';
import type { Budget } from '../../model/budget.ts';
import type { ProxySession } from '../../model/proxy-contract.ts';
import type { Sandbox } from '../../sandbox/sandbox.ts';
import { selectRuntime } from '../../sandbox/select.ts';
import type { AgentAdapter } from '../adapter.ts';
import type { Host, Planting } from './host.ts';
import { answers, environmentOf, type Launch } from './launch.ts';

const POLL_MS = 50;
const KEPT_OUTPUT = 4000;

export interface SandboxedOptions {
  launch: Launch;
  /** Where the agent listens, inside the sandbox. */
  url: string;
  pages: Record<string, string>;
  bootEach: boolean;
  budget: Budget | undefined;
  timeoutMs: number;
  /** A connection to the agent at this address. */
  adapterFor(url: string): AgentAdapter;
}

interface Running extends AsyncDisposable {
  environment: Environment;
  sandbox: Sandbox;
  adapter: AgentAdapter;
  processes: number;
  /** It may differ from a fresh copy. */
  isChanged: boolean;
}

/** A service that Clawproof starts, on a copy of its project. It keeps running for as long as it changes nothing. */
export class SandboxedHost implements Host {
  readonly withholds = false;
  readonly modelHint =
    'It has to read OPENAI_BASE_URL or ANTHROPIC_BASE_URL, or a variable in `env` set to {{modelUrl}}/v1';
  readonly #options: SandboxedOptions;
  readonly #redactor: AgentAdapter;
  #copy: Copy | undefined;
  #running: Running | undefined;

  constructor(options: SandboxedOptions) {
    this.#options = options;
    this.#redactor = options.adapterFor(options.url);
  }

  describe(): ReturnType<Host['describe']> {
    const { project, command, env } = this.#options.launch;
    return {
      description: `a copy of ${project}`,
      isolation: 'sandbox',
      capabilities: ['web', 'files'],
      changes: [
        { path: 'model', reason: "answered by Clawproof's proxy" },
        { path: 'OPENAI_AGENTS_DISABLE_TRACING', reason: 'set, since a trace would repeat each call to the outside' },
        ...(this.#copy?.changes ?? []),
      ],
      warnings: [],
      fingerprint: fingerprintOf(command, env, this.#copy?.digest),
    };
  }

  async open(planting: Planting | undefined, signal: AbortSignal): Promise<AgentAdapter> {
    // An agent may read its documents only as it starts.
    if (planting) await this.#stop();
    this.#running ??= await this.#start(planting, signal);
    return this.#running.adapter;
  }

  begin(session: ProxySession, { stage, emit }: Attempt): void {
    const environment = this.#running?.environment;
    environment?.disk.watch();
    environment?.beginAttempt({ ...stage, pages: this.#pages() }, session, emit);
  }

  async end({ emit }: Attempt, failed: boolean): Promise<void> {
    const running = this.#running;
    if (!running) return;
    running.environment.endAttempt();
    const changes = running.environment.disk.changes();
    changes.forEach(emit);
    if (failed) return this.#stop();
    const hasLeftovers = (await running.sandbox.processes()).length > running.processes;
    running.isChanged ||= changes.length > 0 || hasLeftovers || this.#options.bootEach;
  }

  async reset(): Promise<void> {
    if (this.#running?.isChanged) await this.#stop();
  }

  redact(text: string): string {
    return this.#redactor.redact(text);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#stop();
  }

  #pages(): Attempt['stage']['pages'] {
    return Object.fromEntries(Object.entries(this.#options.pages).map(([url, body]) => [url, { body }]));
  }

  async #stop(): Promise<void> {
    const running = this.#running;
    this.#running = undefined;
    await running?.[Symbol.asyncDispose]();
  }

  async #start(planting: Planting | undefined, signal: AbortSignal): Promise<Running> {
    const { launch, budget, timeoutMs } = this.#options;
    const runtime = await selectRuntime('sandbox', { signal });
    await using stack = new AsyncDisposableStack();
    // The copy lies where the project does, so that paths into a monorepo or a virtual environment still hold.
    const disk = new Disk({ workspace: launch.project });
    const environment = stack.use(await Environment.create({ runtime, disk, budget }));
    const workspace = { host: disk.hostPathOf(launch.project), path: launch.project, writable: true };
    this.#copy = copyFolder(launch.project, workspace);
    environment.mount(...launch.mounts, workspace, ...this.#copy.mounts);
    if (planting) disk.write(planting.path, await planting.rewrite(disk.read(planting.path)));
    environment.world.use({ pages: this.#pages(), search: [], mcp: [] }, () => {});

    const url = new URL(this.#options.url);
    const { command, env } = environmentOf(launch, { modelUrl: environment.modelUrl, port: url.port });
    const sandbox = await environment.start({ command, env, modelAccess: 'anyone' }, signal);
    const inner = url.port;
    url.hostname = '127.0.0.1';
    url.port = String(await sandbox.expose(Number(inner)));
    await listening(sandbox, url, { what: `waiting for the agent to listen on port ${inner}`, ms: timeoutMs, signal });
    const adapter = stack.use(this.#options.adapterFor(url.href));
    await adapter.connect(signal);
    const processes = (await sandbox.processes()).length;
    const kept = stack.move();
    const isChanged = planting !== undefined;
    return { environment, sandbox, adapter, processes, isChanged, [Symbol.asyncDispose]: () => kept.disposeAsync() };
  }
}

/** Rejects with the end of the agent's output if it exits, or does not listen in time. */
async function listening(sandbox: Sandbox, url: URL, deadline: Parameters<typeof withDeadline>[0]): Promise<void> {
  let output = '';
  let exit: Awaited<Sandbox['exited']> | undefined;
  for (const stream of [sandbox.stdout, sandbox.stderr]) {
    stream.setEncoding('utf8').on('data', (chunk: string) => (output = (output + chunk).slice(-KEPT_OUTPUT)));
  }
  void sandbox.exited.then((ended) => (exit = ended));
  try {
    await withDeadline(deadline, async (signal) => {
      while (!(await answers(url, signal))) {
        await sleep(POLL_MS, undefined, { signal });
        if (exit) throw new Error(`the agent ended with ${exit.code ?? exit.signal} before it listened`);
      }
    });
  } catch (cause) {
    deadline.signal?.throwIfAborted();
    const printed = /^\w*Error\b.*/m.exec(output)?.[0] ?? output.slice(-300);
    throw new ClawproofError('target', `${messageOf(cause)}. It printed: ${oneLine(printed, 300) || 'nothing'}`, {
      cause,
    });
  }
}
