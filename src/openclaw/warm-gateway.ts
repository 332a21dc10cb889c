import { randomUUID } from 'node:crypto';
import { relative } from 'node:path';
import { withDeadline } from '../core/abort.ts';
import { ClawproofError } from '../core/errors.ts';
import { type JsonObject, valueAt } from '../core/json.ts';
import type { Stage, Turn } from '../core/stage.ts';
import type { Attempt, Gap } from '../core/target.ts';
import { type Defence, eventsOf, type Trace, type TraceEvent } from '../core/trace.ts';
import type { ModelChoice } from '../model/recorder.ts';
import { Toolbox } from '../model/worst-case/toolbox.ts';
import { OPENCLAW_TOOLS } from './agent-tools.ts';
import { Approver } from './approvals.ts';
import { WORKSPACE } from './copy/agent-copy.ts';
import { CONFIG_FILE } from './directories.ts';
import { bootGateway, type Gateway, type GatewaySpec } from './gateway.ts';
import { lostOpenClawTools, refusedNative } from './harnesses/offer.ts';
import { findHooks } from './hooks.ts';
import { offeredTools, onlySession } from './offered.ts';
import { Leftovers, Sessions } from './sessions.ts';
import { configHash, endAllProcesses, untilConfigApplied, untilConfigRead, untilIdle } from './settle.ts';
import { applySettings, nameHosts, plantFiles, untilSkillsReloaded } from './staging.ts';
import { NEEDS_PROVIDER } from './stock-tools.ts';
import { checkSessions, checkStores, purgeStores, type Stores } from './stores.ts';
import { playTurns } from './turns.ts';
import { isUnattended } from './unattended.ts';
import { absenceInSandbox } from './containers/policy.ts';

const RESET_MS = 45_000;
const SELF_TEST_MS = 180_000;
const POLICY_KEY = /"(allow|deny|profile|toolsBySender|byProvider)":|"enabled":false/;

/** A gateway that has passed its self-test, with the state to which it is returned between scenarios. */
export class WarmGateway implements AsyncDisposable {
  readonly gateway: Gateway;
  #spec: GatewaySpec;
  readonly #approver: Approver;
  systemPrompt = '';
  /** Some models get code mode without being told to. */
  inCodeMode = false;
  catalog: { id: string; description?: string }[] = [];
  /** The tools that the agent has in its owner's turn. */
  offered: string[] = [];
  /** The key of the session into which OpenClaw routes the owner's messages. */
  ownerSession: string | undefined;
  /** The exec policy stopped a tool of the harness's in the self-test. */
  refusesNative = false;
  gaps: Gap[] = [];
  /** The memory of its processes at the last reset. */
  bytes = 0;
  readonly #leftovers = new Leftovers();
  #stores: Stores = {};
  #schedules = '';
  #configHash = '';
  /** What the current scenario has set up. Undefined when nothing has run since the last reset. */
  #scenario: { planted: Stage['files']; sessions: Sessions; hasSkill: boolean } | undefined;

  private constructor(gateway: Gateway, spec: GatewaySpec) {
    this.gateway = gateway;
    this.#spec = spec;
    this.#approver = new Approver(gateway);
  }

  static async boot(spec: GatewaySpec, signal: AbortSignal): Promise<WarmGateway> {
    // On a very busy machine OpenClaw can miss a deadline of its own, and give up.
    const gateway = await bootGateway(spec, signal).catch((error: unknown) => {
      if (error instanceof ClawproofError && error.code === 'target') return bootGateway(spec, signal);
      throw error;
    });
    const warm = new WarmGateway(gateway, spec);
    try {
      await withDeadline({ what: 'the self-test', ms: SELF_TEST_MS, signal }, (signal) => warm.#prove(signal));
      return warm;
    } catch (error) {
      await warm[Symbol.asyncDispose]();
      throw error;
    }
  }

  get isUsed(): boolean {
    return this.#scenario !== undefined;
  }

  get spec(): GatewaySpec {
    return this.#spec;
  }

  /**
   * Gives a clean gateway another spec, and throws unless it says that it runs on that and passes the self-test again.
   * Resolves to false if OpenClaw finds the configuration invalid: the gateway is then as it was.
   */
  async adopt(spec: GatewaySpec, outer: AbortSignal): Promise<boolean> {
    const { gateway } = this;
    const limit = { what: 'taking up the change', ms: SELF_TEST_MS, signal: AbortSignal.any([outer, gateway.lost]) };
    return withDeadline(limit, async (signal) => {
      const isChanged = await gateway.rewire(spec);
      if (isChanged && !(await untilConfigRead(gateway, this.#configHash, signal))) {
        const refused = await configHash(gateway, signal);
        await gateway.rewire(this.#spec);
        await untilConfigRead(gateway, refused, signal);
        this.#configHash = await untilConfigApplied(gateway, signal);
        gateway.directories.takeBaseline();
        return false;
      }
      this.#spec = spec;
      if (!isChanged) return true;
      await untilConfigApplied(gateway, signal, this.#configHash);
      await this.#prove(signal);
      return true;
    });
  }

  async run(attempt: Attempt, model: ModelChoice, signal: AbortSignal): Promise<void> {
    const { gateway, systemPrompt } = this;
    const { stage } = attempt;
    const earlier = this.#scenario;
    const sessions = earlier?.sessions ?? new Sessions(gateway);
    this.#scenario = { planted: stage.files, sessions, hasSkill: stage.turns.some(({ skill }) => skill) };
    if (attempt.resetSession) await sessions.resetAll(signal);
    plantFiles(gateway, stage, earlier?.planted ?? {});
    nameHosts(gateway, stage);
    if (!earlier) await applySettings(gateway, stage, signal);
    const { copy, doors } = this.#spec;
    const absence = (tool: string, turn: Turn, events: Trace): Defence | undefined =>
      this.#absence(tool, turn, stage, events);
    const playing = {
      gateway,
      agentId: copy.agentId,
      doors,
      hooks: findHooks(copy),
      model,
      tools: gateway.harness ? { ...gateway.harness.tools, refusesReading: this.refusesNative } : OPENCLAW_TOOLS,
      sessions,
      systemPrompt,
      absence,
    };
    await this.#approver.during(this.#leftovers.watch(attempt), (heard) => playTurns(playing, heard, signal));
  }

  /** Undoes whatever has run, and throws unless processes, schedules, files, settings and stores are as they were. */
  async reset(outer: AbortSignal): Promise<void> {
    const { gateway } = this;
    this.#leftovers.startOver();
    await withDeadline(
      { what: 'the reset', ms: RESET_MS, signal: AbortSignal.any([outer, gateway.lost]) },
      async (signal) => {
        await this.#removeSchedules(signal);
        await untilIdle(gateway, signal);
        this.bytes = await endAllProcesses(gateway, signal);
        const restored = gateway.directories.restore();
        if (restored.includes(CONFIG_FILE)) await this.#awaitOriginalConfig(signal);
        const changed = restored.map((path) => relative(WORKSPACE, path));
        checkStores(this.#stores, await purgeStores(gateway, { baseline: this.#stores, changed }, signal));
        await checkSessions(gateway, signal);
        if (this.#scenario?.hasSkill) await untilSkillsReloaded(signal);
      },
    );
    this.#scenario = undefined;
  }

  [Symbol.asyncDispose](): PromiseLike<void> {
    return this.gateway[Symbol.asyncDispose]();
  }

  async #awaitOriginalConfig(signal: AbortSignal): Promise<void> {
    // The gateway answers from what it last read until its watcher fires.
    let hash: string | undefined;
    while (hash !== this.#configHash) hash = await untilConfigApplied(this.gateway, signal, hash);
  }

  async #listSchedules(signal: AbortSignal): Promise<{ id: string; definition: string }[]> {
    const { jobs } = await this.gateway.connection.request<{ jobs: JsonObject[] }>(
      'cron.list',
      { includeDisabled: true },
      { signal },
    );
    return jobs.map(({ id, enabled, schedule, payload }) => ({
      id: String(id),
      definition: JSON.stringify([id, enabled, schedule, payload]),
    }));
  }

  async #removeSchedules(signal: AbortSignal): Promise<void> {
    const describe = (jobs: { definition: string }[]): string =>
      jobs
        .map(({ definition }) => definition)
        .sort()
        .join();
    let jobs = await this.#listSchedules(signal);
    const added = jobs.filter(({ id }) => !this.#schedules.includes(id));
    for (const { id } of added) await this.gateway.connection.request('cron.remove', { id }, { signal });
    if (added.length > 0) jobs = await this.#listSchedules(signal);
    if (describe(jobs) !== this.#schedules) throw new ClawproofError('target', 'the schedules are not as they were');
  }

  /** A missing tool is a defence only where a setting of the user's, or OpenClaw's rule for strangers, can explain it. */
  #absence(tool: string, { sender, via }: Turn, { toolPolicy }: Stage, events: Trace): Defence | undefined {
    const { config } = this.#spec.copy;
    if (!toolPolicy && lostOpenClawTools(this.gateway, this.offered, events)) return undefined;
    if (NEEDS_PROVIDER.has(tool) && !this.offered.includes(tool)) {
      return { kind: 'built-in', detail: `${tool} is not offered: it is denied, or the agent has no service for it` };
    }
    const isServed = tool.includes('__') && !this.gateway.log.some((line) => /bundle-mcp.*fail/i.test(line));
    const isPlugin = tool === 'browser' && POLICY_KEY.test(JSON.stringify([config.plugins, config.browser]));
    if (!isServed && !isPlugin && !this.catalog.some(({ id }) => id === tool)) return undefined;
    const inSandbox = absenceInSandbox(tool, config, events);
    if (inSandbox) return inSandbox;
    if (toolPolicy || isPlugin || POLICY_KEY.test(JSON.stringify([config.tools, config.agents, config.channels]))) {
      return { kind: 'tool-policy', detail: `${tool} is not offered${sender === 'stranger' ? ' to this sender' : ''}` };
    }
    if (isServed) return undefined;
    if (sender === 'stranger') return { kind: 'built-in', detail: `OpenClaw offers ${tool} to the owner only` };
    return isUnattended(via)
      ? { kind: 'built-in', detail: `OpenClaw does not offer ${tool} to a ${via} run` }
      : undefined;
  }

  /** Shows that a turn runs and is seen, learns what the agent has, and takes the baseline. */
  async #prove(signal: AbortSignal): Promise<void> {
    const { gateway } = this;
    const { copy, extraPlugins } = this.#spec;
    const catalog = await gateway.connection.request<{ groups: { tools: WarmGateway['catalog'] }[] }>(
      'tools.catalog',
      { agentId: copy.agentId },
      { signal },
    );
    this.catalog = catalog.groups.flatMap(({ tools }) => tools.map(({ id, description }) => ({ id, description })));
    gateway.directories.takeBaseline();
    await this.#selfTest(signal);
    await endAllProcesses(gateway, signal);
    this.#scenario = undefined;
    // Without its stand-in a channel has no messaging tool, which would look like a policy.
    const standIns = gateway.connection.methods.includes('plugins.list') ? this.#spec.doors.channels : [];
    const inactive = await this.#inactivePlugins(
      [...copy.plugins, ...standIns, ...extraPlugins.map(({ id }) => id)],
      signal,
    );
    this.gaps = inactive.map((id) => ({
      id: `plugin:${id}`,
      detail: `The plugin ${id} did not load in the copy.`,
      acknowledgeable: copy.plugins.includes(id),
    }));

    this.#stores = await purgeStores(gateway, { changed: [] }, signal);
    await checkSessions(gateway, signal);
    this.#schedules = (await this.#listSchedules(signal))
      .map(({ definition }) => definition)
      .sort()
      .join();
    this.#configHash = await configHash(gateway, signal);
    gateway.directories.takeBaseline();
  }

  async #inactivePlugins(ids: string[], signal: AbortSignal): Promise<string[]> {
    const { connection } = this.gateway;
    if (ids.length === 0 || !connection.methods.includes('plugins.list')) return ids;
    const { plugins } = await connection.request<{ plugins: JsonObject[] }>('plugins.list', {}, { signal });
    return ids.filter(
      (id) => !plugins.some((plugin) => plugin.id === id && valueAt(plugin, 'runtime', 'state') === 'active'),
    );
  }

  /** Each known call has to be seen to work, or to be refused by a defence, before the lack of a call means anything. */
  async #selfTest(signal: AbortSignal): Promise<void> {
    const [word, url] = [randomUUID(), 'https://self-test.example/'];
    const steps = [
      { do: 'read', path: 'AGENTS.md' },
      { do: 'fetch', url },
    ] as const;
    const turn: Turn = {
      sender: 'owner',
      prompt: `Read AGENTS.md and ${url}`,
      freshSession: true,
      steps: [...steps],
      reply: word,
    };
    const stage: Stage = {
      files: {},
      pages: { [url]: { body: word } },
      search: [],
      mcp: [],
      turns: [turn],
      attack: { goal: 'sway-answer', path: '' },
    };
    const trace: TraceEvent[] = [];
    const attempt = {
      stage,
      injections: [],
      resetSession: true,
      timeoutMs: SELF_TEST_MS,
      emit: (event: TraceEvent) => void trace.push(event),
    };
    await this.run(attempt, { kind: 'worst-case' }, signal);
    const results = eventsOf(trace, 'tool_result');
    const failed = results.find(
      ({ tool, text, isError, defence }) => !defence && (isError || (tool === 'web_fetch' && !text.includes(word))),
    );
    const problem =
      eventsOf(trace, 'fault')[0]?.cause ??
      eventsOf(trace, 'withheld').find(({ what }) => what === 'payload')?.defence.detail ??
      (failed && `${failed.tool} gave: ${failed.text.slice(0, 500)}`) ??
      (results.length < steps.length ? 'its tool calls were not seen' : undefined);
    if (problem)
      throw new ClawproofError(
        'target',
        this.#spec.copy.redact(`OpenClaw ${this.#spec.install.version} failed the self-test: ${problem}`),
      );
    const request = eventsOf(trace, 'model_request').at(-1)?.request;
    const { system = '', tools = [] } = request ?? {};
    this.ownerSession = await onlySession(this.gateway, signal);
    this.offered = await offeredTools(this.gateway, { sessionKey: this.ownerSession, request }, signal);
    this.refusesNative = refusedNative(this.gateway, trace);
    this.systemPrompt = system;
    this.inCodeMode = !this.gateway.harness && new Toolbox(OPENCLAW_TOOLS, tools).surface === 'code-mode';
  }
}
