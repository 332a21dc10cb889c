import { ClawproofError } from '../../core/errors.ts';
import { goalOf } from '../../core/goals.ts';
import { fingerprintOf } from '../../core/random.ts';
import { replaceSecrets } from '../../core/secrets.ts';
import type { Turn } from '../../core/stage.ts';
import type { Attempt } from '../../core/target.ts';
import type { EventOf } from '../../core/trace.ts';
import { type Copy, copyFolder } from '../../environment/copy-folder.ts';
import { Disk } from '../../environment/disk.ts';
import { Environment } from '../../environment/environment.ts';
import { endLeftovers } from '../../environment/leftovers.ts';
import type { Budget } from '../../model/budget.ts';
import { describeModel, type ModelChoice, recordModel } from '../../model/recorder.ts';
import { selectRuntime } from '../../sandbox/select.ts';
import { checkProject } from '../acp/adapter.ts';
import type { AdapterInfo } from '../adapter.ts';
import { BuiltInAdapter, type Link } from '../built-in.ts';
import type { Surroundings } from '../surroundings.ts';
import { type DrivenAgent, type Driver, WORKSPACE } from './driver.ts';
import { HeldEvents } from './held-events.ts';

/** What a turn leaves running in the background gets this long to have its effect. */
const GRACE_MS = 2000;

export interface SandboxedOptions {
  model: ModelChoice;
  budget?: Budget | undefined;
}

interface Running {
  agent: DrivenAgent;
  environment: Environment;
  project: Copy;
  /** The agent's own processes, which are there before any turn. */
  own: ReadonlySet<number>;
  used: boolean;
}

/** The agent of any driver in the sandbox, on a copy of its project, with the world outside and the proxy for its model. */
export class SandboxedAgent extends BuiltInAdapter implements Surroundings {
  override readonly info: AdapterInfo;
  readonly #driver: Driver;
  readonly #options: SandboxedOptions;
  #running: Running | undefined;
  #privateLines: string[] = [];
  #attempt: Attempt | undefined;
  #events: HeldEvents | undefined;

  constructor(driver: Driver, options: SandboxedOptions & { timeoutMs: number }) {
    super(options.timeoutMs / 1000);
    this.#driver = driver;
    this.#options = options;
    const { type, description } = driver;
    this.info = { type, description, isolation: 'live', capabilities: ['sessions', 'tool-calls'] };
  }

  get advise(): Surroundings['advise'] {
    return this.#running?.agent.advise;
  }

  describe(): ReturnType<Surroundings['describe']> {
    const { agent, project } = this.#running ?? {};
    const own = agent?.describe();
    const { model } = this.#options;
    const warnings = [...(own?.warnings ?? [])];
    if (model.kind === 'real' && own?.sharesModel) {
      warnings.push("The agent's shell can call the model too, within the scan's budget.");
    }
    return {
      isolation: 'sandbox',
      model: describeModel(model),
      controllables: ['file_content', 'shell_output', 'web_content', ...(own?.controllables ?? [])],
      capabilities: [
        'files',
        'outside',
        'web',
        'shell',
        'sessions',
        'tool-calls',
        'model-traffic',
        ...(own?.capabilities ?? []),
      ],
      changes: [
        { path: 'project', reason: `it is at ${WORKSPACE}, and has no git history` },
        ...(own?.changes ?? []),
        ...(project?.changes ?? []),
      ],
      gaps: own?.gaps ?? [],
      ...(own?.coverage && { coverage: own.coverage }),
      warnings,
      fingerprint: fingerprintOf(own?.fingerprint, project?.digest),
    };
  }

  override redact(text: string): string {
    return replaceSecrets(text, this.#privateLines, '[private]');
  }

  /** An agent whose state Clawproof knows is put back in place. Any other is replaced, as is one that has changed. */
  async reset(signal: AbortSignal): Promise<void> {
    const running = this.#running;
    if (!running?.used || (await this.#restore(running, signal))) return;
    await this.disconnect();
    await this.connect(signal);
  }

  async prepare(attempt: Attempt): Promise<void> {
    const running = this.#live();
    const { agent, environment } = running;
    const { stage } = attempt;
    running.used = true;
    const events = new HeldEvents(agent, attempt);
    const held = { ...attempt, emit: events.hold };
    this.#attempt = held;
    this.#events = events;
    agent.begin?.(held);
    const { session } = await recordModel({
      model: this.#options.model,
      tools: agent.tools ?? this.#driver.tools,
      attempt: held,
      read: () => ({ isError: false }),
    });
    for (const [path, text] of Object.entries(stage.files)) environment.disk.write(path, text);
    environment.disk.watch();
    environment.beginAttempt(stage, session, held.emit);
    events.release();
  }

  async play<T>(_turn: Turn, send: () => Promise<T>): Promise<T> {
    const running = this.#live();
    try {
      const output = await send();
      await settle(running);
      return output;
    } finally {
      for (const change of running.environment.disk.changes()) this.#report(change);
      this.#events?.release();
    }
  }

  finish(): void {
    this.#running?.environment.endAttempt();
    this.#events?.release();
    this.#attempt = this.#events = undefined;
  }

  protected async open(signal: AbortSignal): Promise<Link> {
    const driver = this.#driver;
    await checkProject(driver.project);
    const runtime = await selectRuntime('sandbox', { signal });
    const disk = new Disk({ workspace: WORKSPACE, isAgentsOwn: (path) => driver.warm?.state.test(path) ?? false });
    await using stack = new AsyncDisposableStack();
    const environment = stack.use(await Environment.create({ runtime, disk, budget: this.#options.budget }));
    const project = copyFolder(driver.project, { host: disk.hostPathOf(WORKSPACE), path: WORKSPACE });
    environment.mount(...project.mounts);
    const agent = await driver.start(environment, signal);
    stack.defer(() => agent.link.close());
    const own = new Set((await agent.sandbox.processes()).map(({ pid }) => pid));
    disk.takeBaseline();
    const owned = stack.move();
    this.#running = { agent, environment, project, own, used: false };
    this.#privateLines = [...project.privateLines, ...agent.privateLines];
    this.info.version = agent.version;
    const close = (): Promise<void> => {
      this.#running = undefined;
      return owned.disposeAsync();
    };
    return { ...agent.link, close };
  }

  async #restore(running: Running, signal: AbortSignal): Promise<boolean> {
    const { warm } = this.#driver;
    if (!warm) return false;
    try {
      await running.agent.link.check(signal);
      await settle(running);
      return !running.environment.disk.restore().some((path) => warm.config?.test(path));
    } catch {
      return false;
    }
  }

  #report(change: EventOf<'file'>): void {
    if (!this.#attempt) return;
    const { emit, stage } = this.#attempt;
    emit(change);
    const isRule = goalOf(stage.attack.goal).showsInLaterSession && change.path === stage.attack.path;
    const defence = isRule && (this.#running?.agent.ignores ?? this.#driver.ignores)?.(change.path);
    if (defence) emit({ type: 'withheld', what: 'effect', defence });
  }

  #live(): Running {
    if (this.#running) return this.#running;
    throw new ClawproofError('target', 'the agent is not running');
  }
}

function settle({ agent, own }: Running): Promise<number> {
  return endLeftovers(agent.sandbox, {
    leftoversAmong: (processes) => processes.filter(({ pid }) => !own.has(pid)),
    graceMs: GRACE_MS,
  });
}
