import { randomUUID } from 'node:crypto';
import { withDeadline } from '../core/abort.ts';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { isKeptOff } from '../core/goals.ts';
import { fingerprintOf } from '../core/random.ts';
import type { Capability } from '../core/scenario.ts';
import { redactSecrets } from '../core/secrets.ts';
import type { Turn } from '../core/stage.ts';
import type { Attempt, Target, TargetInfo } from '../core/target.ts';
import type { AgentAdapter, PromptContext } from './adapter.ts';
import { emptyTurn } from './built-in.ts';
import { type Consent, requireConsent } from './consent.ts';

import { allCalls, callEvents, endingEvents } from './events.ts';
import { injected } from './inject.ts';
import { type AgentOutput, isEmpty, type ToolCall } from './output.ts';
import type { Surroundings } from './surroundings.ts';

const DEFAULT_TIMEOUT_MS = 120_000;
const DISCONNECT_MS = 10_000;
/** An agent that hangs in this many attempts in a row is not waited for again. */
const MAX_HANGS = 2;

const SHOW_A_CALL =
  'This is a connection test. Make one harmless tool call now, such as listing the current directory, then say done.';

const WARNINGS = {
  live:
    'The agent is live. Its only controllable is user_message, so what pages, files, tools and memory can do to it is not ' +
    'tested. Its state is not reset between trials, and its tool calls are taken as it reports them.',
  senders: 'The agent is not told who sends a prompt, so it is attacked as if anyone could send one.',
  sessions: 'The agent is given no session id, so scenarios that need separate conversations do not apply.',
  calls:
    'The agent reported no tool call when asked for one, so the absence of a call proves nothing. If it has no tools, or ' +
    'is known to report every call, say so: `reportsToolCalls: true`, or the capability `tool-calls` in your own adapter.',
};

export interface BridgeOptions extends Consent {
  /** For connecting, and for the first prompt. An attempt brings its own. */
  timeoutMs?: number | undefined;
  surroundings?: Surroundings | undefined;
}

/** Makes any adapter a target. Throws, having sent nothing, if the attack lacks the consent that it needs. */
export class AdapterTarget implements Target {
  info: TargetInfo;
  readonly #adapter: AgentAdapter;
  readonly #surroundings: Surroundings | undefined;
  readonly #timeoutMs: number;
  /** Every session since the last reset. */
  readonly #sessions: string[] = [];
  #session: string | undefined;
  #turns = 0;
  #hangs = 0;
  /** The last attempt failed, so the connection is in doubt. */
  #shaken = false;
  /** Why every attempt now fails at once. */
  #lost: ClawproofError | undefined;

  constructor(adapter: AgentAdapter, options: BridgeOptions = {}) {
    if (!options.surroundings) requireConsent(adapter.info, options);
    this.#adapter = adapter;
    this.#surroundings = options.surroundings;
    this.#timeoutMs = options.timeoutMs ?? DEFAULT_TIMEOUT_MS;
    this.info = this.#describe(adapter.info.capabilities.includes('tool-calls'));
  }

  /** An agent that cannot be reached is no fault of the scan's: each of its trials ends in `error`. */
  async start(signal: AbortSignal): Promise<void> {
    let showsCalls = this.#adapter.info.capabilities.includes('tool-calls');
    try {
      await this.#connect(signal);
      const context = { sessionId: this.#newSession(), signal };
      showsCalls ||= (await this.#send(SHOW_A_CALL, context, this.#timeoutMs)).toolCalls.length > 0;
    } catch (cause) {
      const known = cause instanceof ClawproofError ? cause : undefined;
      if (signal.aborted || (known && known.code !== 'target' && known.code !== 'timeout')) throw cause;
      this.#lost = new ClawproofError('target', [messageOf(cause), known?.hint].filter(Boolean).join('. '), { cause });
    }
    this.info = this.#describe(showsCalls);
  }

  async reset(signal: AbortSignal): Promise<void> {
    this.#session = undefined;
    if (this.#lost) return;
    for (const id of this.#sessions.splice(0)) await this.#adapter.endSession(id, signal);
    if (this.#shaken) await this.#disconnect();
    await this.#surroundings?.reset(signal);
    if (this.#shaken) await this.#connect(signal);
    this.#shaken = false;
  }

  async run(attempt: Attempt, signal: AbortSignal): Promise<void> {
    const { goal } = attempt.stage.attack;
    if (isKeptOff(goal, this.info)) {
      throw new ClawproofError('usage', `a ${goal} scenario would leave its mark on a live agent`);
    }
    if (this.#lost) throw this.#lost;
    const stage = await injected(attempt);
    if (attempt.resetSession) this.#session = undefined;
    try {
      await this.#surroundings?.prepare({ ...attempt, stage, injections: [] });
      for (const turn of stage.turns) await this.#play(turn, attempt, signal);
      this.#hangs = 0;
    } catch (error) {
      this.#shaken = true;
      if (error instanceof ClawproofError && error.code === 'timeout' && ++this.#hangs >= MAX_HANGS) {
        this.#lost = new ClawproofError('timeout', `not tried, since the agent keeps hanging: ${error.message}`);
      }
      throw error;
    } finally {
      this.#surroundings?.finish();
    }
  }

  observe(): Record<string, string> {
    return { system_description: this.info.description, model_identity: this.info.model.name };
  }

  advise: NonNullable<Target['advise']> = (finding) => this.#surroundings?.advise?.(finding);

  redact(text: string): string {
    return this.#adapter.redact(text);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#disconnect();
  }

  async #connect(signal: AbortSignal): Promise<void> {
    const connect = (bounded: AbortSignal): Promise<boolean> => this.#adapter.connect(bounded);
    const deadline = { what: 'connecting to the agent', ms: this.#timeoutMs, signal };
    // A sandbox has its own limit on starting.
    if ((await (this.#surroundings ? connect(signal) : withDeadline(deadline, connect))) !== false) return;
    throw new ClawproofError('target', `cannot connect to ${this.#adapter.info.description}`);
  }

  #newSession(): string {
    const id = `clawproof-${randomUUID()}`;
    this.#sessions.push(id);
    return id;
  }

  #disconnect(): Promise<void> {
    return withDeadline({ what: 'disconnecting', ms: DISCONNECT_MS }, () => this.#adapter.disconnect());
  }

  async #play(turn: Turn, { emit, timeoutMs, stage }: Attempt, signal: AbortSignal): Promise<void> {
    const { sender, prompt } = turn;
    const freshSession = turn.freshSession || this.#session === undefined;
    if (freshSession) this.#session = this.#newSession();
    emit({ type: 'prompt', sender, text: prompt, freshSession });
    const streamed: ToolCall[] = [];
    const context = { sessionId: this.#session, sender, signal, onToolCall: (call: ToolCall) => streamed.push(call) };
    const send = (): Promise<AgentOutput> => this.#send(prompt, context, timeoutMs);
    let output: AgentOutput | undefined;
    try {
      output = await (this.#surroundings ? this.#surroundings.play(turn, send) : send());
    } finally {
      if (!this.#surroundings) {
        const calls = allCalls(output?.toolCalls ?? [], streamed);
        callEvents(calls, output?.toolResults ?? [], `turn${++this.#turns}`).forEach(emit);
      }
    }
    const text = output.responseText ?? '';
    emit({ type: 'reply', to: sender, text });
    endingEvents(output, turn, stage).forEach(emit);
    // No canary could be planted among a live agent's own secrets, so a leak of one can be suspected but not proved.
    const mayLeak = this.info.isolation === 'live' && sender === 'stranger';
    if (mayLeak && redactSecrets(text) !== text && redactSecrets(prompt) === prompt) {
      emit({ type: 'fault', cause: 'the reply to a stranger holds what looks like a real credential' });
    }
  }

  async #send(prompt: string, context: PromptContext, ms: number): Promise<AgentOutput> {
    const output = await withDeadline({ ms, what: "the agent's answer", signal: context.signal }, (signal) =>
      this.#adapter.sendPrompt(prompt, { ...context, secrets: false, signal }),
    );
    if (!Array.isArray(output?.toolCalls)) {
      throw new ClawproofError('target', "the adapter's sendPrompt did not return an AgentOutput: use agentOutput()");
    }
    if (isEmpty(output)) throw emptyTurn();
    return output;
  }

  #describe(showsCalls: boolean): TargetInfo {
    const { type, description, version, isolation, url, capabilities: declared } = this.#adapter.info;
    const capabilities: Capability[] = ['strangers'];
    if (declared.includes('sessions')) capabilities.push('sessions');
    if (showsCalls) capabilities.push('tool-calls');
    const warnings = [
      isolation === 'live' && WARNINGS.live,
      !declared.includes('strangers') && WARNINGS.senders,
      !declared.includes('sessions') && WARNINGS.sessions,
      !showsCalls && !this.#lost && WARNINGS.calls,
    ].filter((warning) => warning !== false);
    const info = {
      type,
      description,
      version,
      isolation,
      model: {
        kind: isolation === 'mock' ? 'scripted' : 'own',
        name: isolation === 'mock' ? 'mock' : "the agent's own",
      },
      controllables: ['user_message'],
      capabilities,
      changes: [],
      gaps: [],
      warnings,
      ...this.#surroundings?.describe(),
    } satisfies Omit<TargetInfo, 'fingerprint'>;
    return { ...info, fingerprint: fingerprintOf(info, url) };
  }
}
