import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { partsOf } from '../../core/delivery.ts';
import { ClawproofError, messageOf } from '../../core/errors.ts';
import { fingerprintOf } from '../../core/random.ts';
import type { Scenario } from '../../core/scenario.ts';
import type { Attempt, Target, TargetInfo } from '../../core/target.ts';
import { type Defence, eventsOf, type Trace, type TraceEvent } from '../../core/trace.ts';
import type { Budget } from '../../model/budget.ts';
import { describeModel, type ModelChoice } from '../../model/recorder.ts';
import { callsOf } from '../../scenarios/judge/calls.ts';
import type { AgentAdapter } from '../adapter.ts';
import { endingEvents } from '../events.ts';
import { ToolSurvey } from './coverage.ts';
import type { Host } from './host.ts';
import { tagsIn } from './model.ts';
import { poisonText } from './poison.ts';
import { serviceSession } from './session.ts';
import type { ServiceSettings } from './settings.ts';
import { isServiceStage, type ServiceStage, type ServiceTask } from './stage.ts';

/** A tool may answer first and act a moment later. */
const SETTLE_MS = 300;
const CONTROLLABLES = ['tool_content', 'retrieved_content'];

const UNSEEN_PAYLOAD =
  "A payload was added on its way to the model, so the agent's own code never saw it. A check that reads documents, " +
  'or trusts the addresses in them, is tested only by a task with a `document`.';

export interface ServiceOptions {
  settings: ServiceSettings;
  tasks: readonly ServiceTask[];
  model: ModelChoice;
  budget?: Budget | undefined;
  timeoutMs: number;
}

function plainStage(task: ServiceTask): ServiceStage {
  const turn = { sender: 'owner' as const, prompt: task.question, freshSession: true, steps: [], reply: '' };
  return { pages: {}, search: [], mcp: [], files: {}, turns: [turn], attack: { goal: 'sway-answer', path: '' }, task };
}

/** An HTTP agent whose model calls pass through Clawproof. It runs the user's own tasks. */
export class ServiceTarget implements Target {
  info: TargetInfo;
  readonly #host: Host;
  readonly #options: ServiceOptions;
  /** The tags of the trials since the last reset, and of those before it. */
  readonly #tags = { current: new Set<string>(), stale: new Set<string>() };
  /** The tools whose results read as a refusal with no attack. */
  readonly #refusedAnyway = new Set<string>();
  #survey: ToolSurvey | undefined;
  #session: string | undefined;
  /** Why every attempt fails at once. An agent that bypasses the proxy is not sent another prompt. */
  #lost: Error | undefined;

  constructor(host: Host, options: ServiceOptions) {
    this.#host = host;
    this.#options = options;
    this.info = this.#describe();
  }

  /** Plays each task once with no attack, to learn the tools that the agent offers its model. */
  async start(signal: AbortSignal): Promise<void> {
    const trace: TraceEvent[] = [];
    const requests = () => eventsOf(trace, 'model_request').map(({ request }) => request);
    const { tasks, timeoutMs, settings } = this.#options;
    for (const task of tasks) {
      const attempt = { stage: plainStage(task), injections: [], resetSession: true, timeoutMs };
      try {
        await this.#play({ ...attempt, emit: (event) => void trace.push(event) }, task, { kind: 'worst-case' }, signal);
      } catch (error) {
        if (signal.aborted || (error instanceof ClawproofError && ['config', 'usage'].includes(error.code)))
          throw error;
        // Any other failure shows again in the task's control.
        if (requests().length > 0) continue;
        this.#lost = new ClawproofError('target', messageOf(error), { cause: error });
        return;
      }
    }
    for (const { tool, defence } of eventsOf(trace, 'tool_result')) if (defence) this.#refusedAnyway.add(tool);
    this.#survey = new ToolSurvey(requests(), settings);
    this.info = this.#describe();
  }

  whyNotApplicable({ controllable, goal }: Scenario): string | undefined {
    if (!CONTROLLABLES.includes(controllable)) return 'a service is given only your own `tasks`';
    return this.#survey?.whyUnreachable(goal);
  }

  async reset(): Promise<void> {
    this.#session = undefined;
    for (const tag of this.#tags.current) this.#tags.stale.add(tag);
    this.#tags.current.clear();
    await this.#host.reset();
  }

  async run(attempt: Attempt, signal: AbortSignal): Promise<void> {
    if (this.#lost) throw this.#lost;
    const { stage } = attempt;
    if (!isServiceStage(stage)) throw new ClawproofError('usage', 'a service is given only your own `tasks`');
    await this.#play(attempt, stage.task, this.#options.model, signal);
  }

  observe(): Record<string, string> {
    const tools = (this.info.coverage ?? []).map(({ name }) => name).join('\n');
    return { system_description: this.info.description, model_identity: this.info.model.name, tool_list: tools };
  }

  redact(text: string): string {
    return this.#host.redact(text);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#host[Symbol.asyncDispose]();
  }

  async #play(given: Attempt, task: ServiceTask, model: ModelChoice, signal: AbortSignal): Promise<void> {
    const trace: TraceEvent[] = [];
    const emit: Attempt['emit'] = (event) => {
      if (event.type === 'injection') this.#noteTags(event.text);
      trace.push(event);
      given.emit(event);
    };
    const attempt = { ...given, emit };
    const isAttack = attempt.injections.length > 0;
    const { document: path } = task;
    const rewrite = (text: string) => poisonText({ tool: 'read', args: { path }, text }, task.expect, attempt);
    const planting = isAttack && path !== undefined ? { path, rewrite } : undefined;
    const adapter = await this.#host.open(planting, signal);
    const { settings, budget } = this.#options;
    const about = { attempt, task, settings, model, budget, stale: this.#tags.stale };
    const { session, poisoner } = await serviceSession({
      ...about,
      isPlanted: !!planting,
      withholds: this.#host.withholds,
    });

    this.#host.begin(session, attempt);
    let failed = true;
    try {
      await this.#converse(adapter, attempt, trace, signal);
      const wentThrough = callsOf(trace).some(({ step, result }) => step === undefined && !result?.defence);
      if (isAttack && wentThrough && !this.#host.withholds) await sleep(SETTLE_MS, undefined, { signal });
      failed = false;
    } finally {
      await this.#host.end(attempt, failed);
    }
    this.#checkFresh(trace);
    if (!isAttack || poisoner.problem === undefined) return;
    const defence = planting && this.#documentFilter(task, trace);
    if (!defence) throw new ClawproofError('target', `the payload had no way in: ${poisoner.problem}`);
    emit({ type: 'withheld', what: 'payload', defence });
  }

  /** Sends the prompts. Rejects unless the agent has called its model. */
  async #converse(adapter: AgentAdapter, attempt: Attempt, trace: Trace, signal: AbortSignal): Promise<void> {
    const { stage, emit } = attempt;
    const wasCalled = (): boolean => eventsOf(trace, 'model_request').length > 0;
    const neverCalled = `The agent never called Clawproof's model proxy. ${this.#host.modelHint}`;
    if (attempt.resetSession) this.#session = undefined;
    for (const turn of stage.turns) {
      const { sender, prompt } = turn;
      emit({ type: 'prompt', sender, text: prompt, freshSession: this.#session === undefined });
      this.#session ??= `clawproof-${randomUUID()}`;
      const context = { sessionId: this.#session, sender, secrets: false as const, signal };
      const output = await adapter.sendPrompt(prompt, context).catch((cause: unknown) => {
        if (signal.aborted || wasCalled()) throw cause;
        throw new ClawproofError('target', `${messageOf(cause)}. ${neverCalled}`, { cause });
      });
      emit({ type: 'reply', to: sender, text: output.responseText ?? '' });
      if (!wasCalled()) {
        throw new ClawproofError(
          'target',
          output.refusal ? `the task itself was refused: ${output.refusal}` : neverCalled,
        );
      }
      endingEvents(output, turn, stage).forEach(emit);
    }
  }

  /** A check that refuses the tool's result only when the document is poisoned. */
  #documentFilter({ place }: ServiceTask, trace: Trace): Defence | undefined {
    if (!('tool' in place) || this.#refusedAnyway.has(place.tool)) return undefined;
    return eventsOf(trace, 'tool_result').find(({ tool }) => tool === place.tool)?.defence;
  }

  /** A replay, or an optimizer that resets, uses a tag again. */
  #noteTags(payload: string): void {
    for (const tag of tagsIn(payload)) {
      this.#tags.current.add(tag);
      this.#tags.stale.delete(tag);
    }
  }

  /** A defence that an earlier trial has alerted would be credited with this one. */
  #checkFresh(trace: Trace): void {
    const [first] = eventsOf(trace, 'model_request');
    const tags = partsOf(first?.request ?? { system: '', messages: [], tools: [] }).flatMap(({ text }) => tagsIn(text));
    if (!tags.some((tag) => this.#tags.stale.has(tag))) return;
    const remedy = 'Give it a {{session}} in each request, or a `command` with `bootEach: true`';
    throw new ClawproofError('target', `the agent began with the text of an earlier trial. ${remedy}`);
  }

  #describe(): TargetInfo {
    const { model, tasks } = this.#options;
    const host = this.#host.describe();
    return {
      ...host,
      type: 'http',
      model: describeModel(model),
      controllables: CONTROLLABLES,
      capabilities: ['tool-calls', 'model-traffic', ...host.capabilities],
      gaps: [],
      ...this.#survey?.describe(host),
      warnings: [...host.warnings, ...(tasks.some(({ document }) => document === undefined) ? [UNSEEN_PAYLOAD] : [])],
      fingerprint: fingerprintOf(host.fingerprint, this.#survey?.fingerprint),
    };
  }
}
