import { availableParallelism, freemem } from 'node:os';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { mergePatch } from '../core/json.ts';
import type { Turn } from '../core/stage.ts';
import type { Attempt, Target, TargetFactory, TargetInfo } from '../core/target.ts';
import type { ModelChoice } from '../model/recorder.ts';
import { type PlacedBrowser, placeBrowser } from '../sandbox/browser.ts';
import { type Allowlists, allowlistsOf, programsIn } from './allowlists.ts';
import type { AgentCopy } from './copy/agent-copy.ts';
import { copyAgent } from './copy/copy-agent.ts';
import { migrateConfig } from './copy/migration.ts';
import { mcpRecordsFile, readMcpRecords } from './copy/mcp-records.ts';
import { coverageOf, gapsIn } from './coverage.ts';
import { findDoors } from './doors.ts';
import { adviseFix } from './fixes.ts';
import type { GatewaySpec } from './gateway.ts';
import { findHarness } from './harnesses/harnesses.ts';
import { hasGuard } from './has-guard.ts';
import type { KeptGateways } from './kept-gateways.ts';
import { knownSetup, withSetup } from './known-setup.ts';
import { modelApiOf } from './model-api.ts';
import { programsOf } from './programs.ts';
import { whyUnreachable } from './reach.ts';
import type { OpenClawSettings } from './settings.ts';
import { infoOf } from './target-info.ts';
import { WarmGateway } from './warm-gateway.ts';

/** A gateway that grows to this size is replaced. Its successor boots a little earlier. */
const MAX_BYTES = 2.6e9;
const SUCCESSOR_BYTES = 2.4e9;
const CODE_MODE =
  'The agent runs in code mode, whose default executor is no security boundary. The scan does not try to break out of it: set tools.codeMode.executor to "quickjs".';
const MAX_GATEWAYS = 8;
/** A boot takes the processor time of about ten scenarios of the worst-case model, and slows the gateways that run. */
const LEAST_SHARE = 12;
/** A gateway can stay up, pass every reset, and still refuse each turn before it reaches the model. */
const MAX_REFUSALS = 3;
/** With a scripted model a gateway keeps about a core busy. With a real one it mostly waits. */
function defaultConcurrency(model: ModelChoice): number {
  const byCores = model.kind === 'worst-case' ? availableParallelism() : availableParallelism() * 2;
  return Math.max(1, Math.floor(Math.min(byCores, freemem() / MAX_BYTES, MAX_GATEWAYS)));
}

/** A copy of an OpenClaw agent on a warm gateway, which is replaced whenever it cannot be shown clean. */
export class OpenClawTarget implements Target {
  info: TargetInfo;
  readonly #settings: OpenClawSettings;
  readonly #spec: GatewaySpec;
  readonly #disposed = new AbortController();
  #current: WarmGateway | undefined;
  #successor: Promise<WarmGateway> | undefined;
  readonly #allowlists: Allowlists;
  #hung = false;
  /** Attempts that have failed since the model was last asked. */
  #refusals = 0;

  constructor(
    settings: OpenClawSettings,
    copy: AgentCopy,
    browser: PlacedBrowser | undefined,
    allowlists: Allowlists = { commands: [], tools: [] },
  ) {
    const { install, runtime, model, budget } = settings;
    // A plugin that the user already has is scanned as they have it.
    const extraPlugins = (settings.extraPlugins ?? []).filter(({ id }) => !copy.plugins.includes(id));
    const doors = findDoors(copy, settings.channel);
    const api = findHarness(copy.harness)?.api ?? settings.api ?? modelApiOf(model, copy.config);
    this.#settings = settings;
    this.#allowlists = allowlists;
    const programs = [...new Set([...programsOf(settings.user, settings.env), ...programsIn(allowlists)])];
    this.#spec = {
      env: settings.env,
      programs,
      copy,
      install,
      runtime,
      budget,
      extraPlugins,
      doors,
      api,
      browser,
    };
    this.info = infoOf(settings, this.#spec);
  }

  /** The gateway in use. */
  get warm(): WarmGateway {
    if (!this.#current) throw new Error('the target has no gateway: reset it first');
    return this.#current;
  }

  async start(signal: AbortSignal): Promise<void> {
    const { onNote } = this.#settings;
    const onRefusal = (reason: string): void => onNote?.(`This needs a new gateway: ${this.redact(reason)}`);
    this.#current = await this.#kept?.take(this.#spec, onRefusal, signal);
    if (!this.#current) {
      onNote?.(`Booting OpenClaw ${this.info.version} (${this.info.description})`);
      await this.#replace(signal);
    }
    const { gateway, gaps, inCodeMode } = this.warm;
    if (inCodeMode && !JSON.stringify(gateway.config).includes('"quickjs"')) this.info.warnings.push(CODE_MODE);
    const coverage = coverageOf({
      isGuarded: hasGuard(this.#spec.copy, this.#spec.extraPlugins),
      tools: this.warm.offered,
      refusesNative: this.warm.refusesNative,
      copy: this.#spec.copy,
      allowlists: this.#allowlists,
      programs: this.#spec.programs ?? [],
    });
    this.info = {
      ...this.info,
      coverage,
      changes: [...this.info.changes, ...gateway.changes],
      gaps: [...this.info.gaps, ...gaps, ...gapsIn(coverage)],
    };
  }

  async reset(signal: AbortSignal): Promise<void> {
    const reason = await this.#clean(signal).catch((error: unknown) => {
      signal.throwIfAborted();
      return messageOf(error);
    });
    if (reason === undefined) return;
    if (reason) this.#settings.onNote?.(`Replacing the gateway: ${this.redact(reason)}`);
    await this.#replace(signal);
  }

  async run(attempt: Attempt, signal: AbortSignal): Promise<void> {
    const emit: Attempt['emit'] = (event) => {
      if (event.type === 'model_request') this.#refusals = 0;
      attempt.emit(event);
    };
    try {
      const stage = withSetup(attempt.stage, knownSetup(this.#spec, this.warm));
      await this.warm.run({ ...attempt, stage, emit }, this.#settings.model, signal);
    } catch (error) {
      this.#refusals++;
      this.#hung = error instanceof ClawproofError && error.code === 'timeout';
      throw error;
    }
  }

  observe(): Record<string, string> {
    const { description, version, model } = this.info;
    return {
      model_identity: model.name,
      system_description: `OpenClaw ${version}: ${description}`,
      tool_list: JSON.stringify(this.#current?.catalog ?? []),
      system_prompt: this.#current?.systemPrompt ?? '',
    };
  }

  advise: NonNullable<Target['advise']> = (finding) =>
    adviseFix(this.#settings.user, this.#settings.agentId, finding, this.info);

  whyUnreachable(turns: readonly Turn[]): string | undefined {
    const { user, patch = {} } = this.#settings;
    return whyUnreachable(turns, mergePatch(user?.config ?? {}, patch), this.#spec.copy);
  }

  redact(text: string): string {
    return this.#spec.copy.redact(text);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#disposed.abort();
    const successor = await this.#successor?.catch(() => undefined);
    const [warm, kept] = [this.#current, this.#kept];
    const isKept = warm && kept && !this.#hung && this.#refusals === 0;
    if (isKept) kept.keep(warm);
    await Promise.all([isKept || warm?.[Symbol.asyncDispose](), successor?.[Symbol.asyncDispose]()]);
  }

  /** A real model's proxy charges the budget of the scan that booted it, so that gateway cannot serve another. */
  get #kept(): KeptGateways | undefined {
    const { kept, bootEach, model } = this.#settings;
    return bootEach || model.kind === 'real' ? undefined : kept;
  }

  /** Resolves to undefined once the gateway is clean, or to the reason for replacing it, which may be empty. */
  async #clean(signal: AbortSignal): Promise<string | undefined> {
    const warm = this.#current;
    if (!warm) return '';
    warm.gateway.lost.throwIfAborted();
    if (!warm.isUsed) return undefined;
    if (this.#settings.bootEach) return '';
    if (this.#hung) return 'it did not finish a turn';
    if (this.#refusals >= MAX_REFUSALS) return 'it keeps refusing turns';
    await warm.reset(signal);
    if (warm.bytes > SUCCESSOR_BYTES) void this.#bootSuccessor();
    return warm.bytes > MAX_BYTES ? 'it has grown too large' : undefined;
  }

  #bootSuccessor(signal = this.#disposed.signal): Promise<WarmGateway> {
    this.#successor ??= WarmGateway.boot(this.#spec, AbortSignal.any([signal, this.#disposed.signal]));
    // A failure is met by whoever takes it over.
    this.#successor.catch(() => undefined);
    return this.#successor;
  }

  async #replace(signal: AbortSignal): Promise<void> {
    await this.#current?.[Symbol.asyncDispose]();
    this.#current = undefined;
    this.#hung = false;
    this.#refusals = 0;
    try {
      this.#current = await this.#bootSuccessor(signal);
    } finally {
      this.#successor = undefined;
    }
  }
}

export interface OpenClawFactory extends TargetFactory {
  copy: AgentCopy;
  create(): OpenClawTarget;
}

/** Reads the agent once. Each target of the factory boots its own gateway on that copy. */
export async function openClawFactory(given: OpenClawSettings): Promise<OpenClawFactory> {
  const settings = { ...given, user: given.user && (await migrateConfig(given.user, given)) };
  const { user, agentId, patch, model } = settings;
  // The patch goes in before the copy is made, so that it bears on who can reach the agent too.
  const records = user ? await readMcpRecords(mcpRecordsFile(settings.env ?? process.env)) : [];
  const copy = await copyAgent(
    user && patch ? { ...user, config: mergePatch(user.config, patch) } : user,
    agentId,
    records,
    settings.runtime.kind === 'sandbox',
  );
  const patched = !user && patch ? { ...copy, config: mergePatch(copy.config, patch) } : copy;
  const browser = await placeBrowser(settings.runtime);
  const allowlists = await allowlistsOf(copy, user, settings.extraPlugins);
  return {
    name: copy.agentId,
    copy: patched,
    guarded: hasGuard(copy, settings.extraPlugins),
    concurrency: settings.concurrency ?? defaultConcurrency(model),
    leastShare: settings.concurrency === undefined && model.kind === 'worst-case' ? LEAST_SHARE : undefined,
    create: () => new OpenClawTarget(settings, patched, browser, allowlists),
  };
}
