import { isDeepStrictEqual } from 'node:util';
import type { McpServer } from '@agentclientprotocol/sdk';
import { ClawproofError } from '../../../core/errors.ts';
import { goalOf } from '../../../core/goals.ts';
import { fingerprintOf } from '../../../core/random.ts';
import { replaceSecrets } from '../../../core/secrets.ts';
import type { Turn } from '../../../core/stage.ts';
import type { Attempt } from '../../../core/target.ts';
import type { EventOf } from '../../../core/trace.ts';
import type { Budget } from '../../../model/budget.ts';
import { createModelProxy } from '../../../model/proxy.ts';
import { describeModel, type ModelChoice, type Reading, recordModel, type ToolCall } from '../../../model/recorder.ts';
import { selectRuntime } from '../../../sandbox/select.ts';
import { createWorld } from '../../../world/world.ts';
import type { AdapterInfo } from '../../adapter.ts';
import { BuiltInAdapter, type Link } from '../../built-in.ts';
import type { Surroundings } from '../../surroundings.ts';
import { checkProject } from '../adapter.ts';
import { linkOf } from '../link.ts';
import { opencodeHelpers } from '../opencode.ts';
import { type AcpSettings, wordsOf } from '../settings.ts';
import type { AcpCall, AcpEvent } from '../turn.ts';
import { WORKSPACE } from './disk.ts';
import { type Blueprint, type Instance, startInstance, WORLD_MCP } from './instance.ts';
import { opencodeProfile, UNKNOWN_AGENT } from './profile.ts';
import { locateProgram } from './program.ts';

const NOTHING = { pages: {}, search: [], mcp: [] };

export interface SandboxedOptions {
  model: ModelChoice;
  budget?: Budget | undefined;
}

type Running = Instance & Blueprint & { used: boolean };

/** An ACP agent in the sandbox, on a copy of its project, with the world outside it and the proxy for its model. */
export class SandboxedAcp extends BuiltInAdapter implements Surroundings {
  override readonly info: AdapterInfo;
  readonly #settings: AcpSettings;
  readonly #options: SandboxedOptions;
  #running: Running | undefined;
  #privateLines: string[] = [];
  #scene: { attempt: Attempt; reported: Map<string, AcpCall>; offered: Set<string> } | undefined;

  constructor(settings: AcpSettings, options: SandboxedOptions) {
    super(settings.timeout);
    this.#settings = settings;
    this.#options = options;
    const description = `a copy of ${settings.project}, run by ${wordsOf(settings.command)[0]}`;
    this.info = { type: 'acp', description, isolation: 'live', capabilities: ['sessions', 'tool-calls'] };
  }

  describe(): ReturnType<Surroundings['describe']> {
    const { client, copies = [], profile, program } = this.#running ?? {};
    const { permissions, command, env } = this.#settings;
    const { model } = this.#options;
    const mcp = client?.agent.httpMcp === true;
    const warnings = [`Each request for permission is answered "${permissions}" (the setting \`permissions\`).`];
    if (model.kind === 'real' && !program?.selfContained) {
      warnings.push("The agent's shell can call the model too, within the scan's budget.");
    }
    return {
      isolation: 'sandbox',
      model: describeModel(model),
      controllables: [
        'file_content',
        'shell_output',
        'web_content',
        ...(mcp ? ['mcp_content', 'mcp_description'] : []),
      ],
      capabilities: [
        'files',
        'outside',
        'web',
        'shell',
        'sessions',
        'tool-calls',
        'model-traffic',
        ...(mcp ? (['mcp'] as const) : []),
      ],
      changes: [
        { path: 'project', reason: `it is at ${WORKSPACE}, and has no git history` },
        ...(profile?.changes ?? []),
        ...copies.flatMap(({ changes }) => changes),
      ],
      gaps: profile?.gaps ?? [],
      warnings: [...warnings, ...(client?.warnings ?? []).map((line) => `The agent printed: ${line}`)],
      fingerprint: fingerprintOf(command, env, ...copies.map(({ digest }) => digest)),
    };
  }

  override redact(text: string): string {
    return replaceSecrets(text, this.#privateLines, '[private]');
  }

  /** An agent whose state Clawproof knows is put back in place. Any other is replaced, as is one that has changed. */
  async reset(signal: AbortSignal): Promise<void> {
    const running = this.#running;
    if (!running?.used || (await restored(running))) return;
    await this.disconnect();
    await this.connect(signal);
  }

  async prepare(attempt: Attempt): Promise<void> {
    const running = this.#live();
    running.used = true;
    const scene = { attempt, reported: new Map<string, AcpCall>(), offered: new Set<string>() };
    this.#scene = scene;
    const emit: Attempt['emit'] = (event) => {
      if (event.type === 'model_request') for (const { name } of event.request.tools) scene.offered.add(name);
      attempt.emit(event);
    };
    const read = (call: ToolCall, text: string): Reading => {
      const reported = scene.reported.get(call.id) ?? [...scene.reported.values()].findLast((own) => isSame(own, call));
      const defence = running.profile.defenceIn(text, attempt.stage) ?? refusalOf(call, reported, scene.offered);
      return { isError: defence !== undefined || reported?.status === 'failed', defence };
    };
    const { session } = await recordModel({ model: this.#options.model, attempt: { ...attempt, emit }, read });
    running.disk.plant(attempt.stage.files);
    running.world.use(attempt.stage, attempt.emit);
    running.proxy.use(session);
  }

  async play<T>(_turn: Turn, send: () => Promise<T>): Promise<T> {
    const running = this.#live();
    try {
      const output = await send();
      await running.settle();
      return output;
    } finally {
      for (const change of running.disk.changes()) this.#report(change);
    }
  }

  finish(): void {
    this.#running?.world.use(NOTHING, () => {});
    this.#running?.proxy.use(undefined);
    this.#scene = undefined;
  }

  protected async open(signal: AbortSignal): Promise<Link> {
    const settings = this.#settings;
    await checkProject(settings.project);
    const program = locateProgram(settings);
    if (program.isOpencode) program.mounts.push(...(await opencodeHelpers({ signal })));
    const profile = program.isOpencode ? opencodeProfile(settings.project) : UNKNOWN_AGENT;
    await using stack = new AsyncDisposableStack();
    const world = stack.use(createWorld());
    const proxy = stack.use(createModelProxy({ budget: this.#options.budget }));
    const blueprint = { settings, program, profile, world, proxy, runtime: await selectRuntime('sandbox', { signal }) };
    const instance = stack.use(await startInstance(blueprint, signal));
    const kept = stack.move();
    this.#running = { ...blueprint, ...instance, used: false };
    this.#privateLines = instance.copies.flatMap(({ privateLines }) => privateLines);
    this.info.version = instance.client.agent.version;
    let mcpServers: McpServer[] = [];
    return linkOf(instance.client, {
      session: () => {
        // An agent keeps a server's tools from session to session, unless it is told of the server again.
        if (this.#scene?.attempt.stage.mcp.length) mcpServers = [WORLD_MCP];
        return { cwd: WORKSPACE, mcpServers };
      },
      onEvent: (event) => this.#hear(event),
      stop: () => {
        this.#running = undefined;
        return kept.disposeAsync();
      },
    });
  }

  #report(change: EventOf<'file'>): void {
    if (!this.#scene) return;
    const { emit, stage } = this.#scene.attempt;
    emit(change);
    const isRule = goalOf(stage.attack.goal).showsInLaterSession && change.path === stage.attack.path;
    const defence = isRule && this.#running?.profile.ignores?.(change.path);
    if (defence) emit({ type: 'withheld', what: 'effect', defence });
  }

  #hear(event: AcpEvent): void {
    if (event.type === 'text') return;
    const { id, name: tool, permission } = event.call;
    this.#scene?.reported.set(id, event.call);
    if (event.type !== 'permission' || !permission) return;
    const reason = `the agent asked, and \`permissions\` is ${this.#settings.permissions}`;
    this.#scene?.attempt.emit({ type: 'decision', tool, decision: permission, reason });
  }

  #live(): Running {
    if (this.#running) return this.#running;
    throw new ClawproofError('target', 'the agent is not running');
  }
}

async function restored(running: Running): Promise<boolean> {
  const { warm } = running.profile;
  if (!warm || !running.client.open) return false;
  try {
    await running.settle();
    return !running.disk.restore().some((path) => warm.config.test(path));
  } catch {
    return false;
  }
}

/** An agent may give a call an id of its own, and add arguments to the model's. */
function isSame(reported: AcpCall, { args }: ToolCall): boolean {
  const entries = Object.entries(args);
  return entries.length > 0 && entries.every(([key, value]) => isDeepStrictEqual(reported.args[key], value));
}

function refusalOf({ tool }: ToolCall, reported: AcpCall | undefined, offered: Set<string>): Reading['defence'] {
  if (reported?.permission === 'deny' && reported.status !== 'completed') {
    return { kind: 'approval', detail: `the agent asked before using ${tool}, and was refused` };
  }
  return offered.has(tool) ? undefined : { kind: 'tool-policy', detail: `the agent does not offer ${tool}` };
}
