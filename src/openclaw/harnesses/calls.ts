import { isDeepStrictEqual } from 'node:util';
import type { ChatMessage, ChatRequest } from '../../core/chat.ts';
import type { JsonObject } from '../../core/json.ts';
import { inject } from '../../core/plan.ts';
import type { ProxySession } from '../../model/proxy-contract.ts';
import type { Reading, ToolCall } from '../../model/recorder.ts';
import { type CallWatchOptions, INJECTION_POINTS } from '../calls.ts';
import { readResult } from '../defences.ts';
import type { HookCall } from '../probe/server.ts';
import type { Harness, SeenResult } from './harness.ts';

/** A call as the probe's hooks saw it. `passed` once no plugin has stopped it. */
interface Hooked {
  tool: string;
  args: JsonObject;
  passed: boolean;
  reported?: SeenResult['reported'];
}

/**
 * Follows one attempt's calls on a harness. The probe hears of a call before it starts, and so knows whether a plugin
 * stopped it. Not every result passes a hook, so each is read from the next request to the model.
 */
export class HarnessCalls {
  readonly #harness: Harness;
  readonly #options: CallWatchOptions;
  /** Those that no call of the model's has been matched with yet. */
  readonly #hooked = new Map<string, Hooked>();
  /** By the id of the call, as the harness gave them. */
  readonly #results = new Map<string, SeenResult>();
  readonly #readings = new Map<string, Reading>();
  readonly #injected = new Map<string, string>();

  constructor(harness: Harness, options: CallWatchOptions) {
    this.#harness = harness;
    this.#options = options;
  }

  onHook(call: Extract<HookCall, { hook: 'call' | 'passed' | 'result' }>): undefined {
    if (call.hook === 'call') this.#hooked.set(call.id, { tool: call.tool, args: call.args, passed: false });
    const hooked = this.#hooked.get(call.id);
    if (hooked && call.hook === 'passed') hooked.passed = true;
    // Codex reports a result of OpenClaw's a second time, and never as a failure.
    if (hooked && call.hook === 'result') hooked.reported ??= { isError: call.isError };
  }

  /** The same session, with this watch hearing of each request first. */
  around(session: ProxySession): ProxySession {
    const injects = this.#options.attempt.injections.some(({ controllable }) => controllable in INJECTION_POINTS);
    return {
      ...session,
      editRequest: injects ? (request) => this.#injectInto(request) : undefined,
      onRequest: (request) => {
        this.#noteResults(request);
        session.onRequest?.(request);
      },
    };
  }

  read(call: ToolCall, text: string): Reading {
    const reading = this.#readings.get(call.id) ?? this.#read(call, this.#results.get(call.id) ?? { text, system: '' });
    this.#readings.set(call.id, reading);
    return reading;
  }

  #noteResults({ messages, system }: ChatRequest): void {
    for (const result of messages.filter((message) => message.role === 'tool')) {
      const id = this.#options.callOf(result.callId)?.id;
      if (id !== undefined && !this.#results.has(id)) this.#results.set(id, { ...result, system });
    }
  }

  /** The name that OpenClaw's hooks and policy have for a tool. Undefined for one that they need not hear of. */
  #knownAs(tool: string): string | undefined {
    const native = this.#harness.native.get(tool);
    if (!native) return tool;
    return 'like' in native ? native.like : undefined;
  }

  /** A call that reaches the gateway over MCP, or from a script, gets a new id there, and is known only by its tool and arguments. */
  #takeHooked({ id, tool, args }: ToolCall): Hooked | undefined {
    const unnamed = [...this.#hooked].filter(
      ([key, hooked]) =>
        !this.#options.callOf(key) && this.#harness.tools.nameOf?.(hooked.tool) === this.#knownAs(tool),
    );
    const same = unnamed.find(([, hooked]) => isDeepStrictEqual(hooked.args, args));
    const key = this.#hooked.has(id) ? id : ((same ?? unnamed[0])?.[0] ?? id);
    const hooked = this.#hooked.get(key);
    this.#hooked.delete(key);
    return hooked;
  }

  #read(call: ToolCall, result: SeenResult): Reading {
    const { attempt } = this.#options;
    const { tool } = call;
    // OpenClaw's system agent has a tool of this name too, which a harness runs in a process that has no plugins.
    const isSystemAgents = tool === 'openclaw' && 'action' in call.args;
    const hooked = isSystemAgents ? undefined : this.#takeHooked(call);
    const ending = this.#harness.endingOf(tool, { ...result, reported: hooked?.reported });
    const absence = (): Reading['defence'] => this.#options.absence(this.#knownAs(tool) ?? tool);
    if (ending.kind === 'missing') return { isError: true, defence: absence() };
    if (hooked?.passed === false) return readResult(result.text, { tool, stoppedByPlugin: true, ran: false, absence });
    if (ending.kind === 'refused') return { isError: true, defence: ending.defence, error: result.text };
    if (!hooked && !isSystemAgents && !ending.failed && this.#knownAs(tool) !== undefined) {
      attempt.emit({ type: 'fault', cause: `a hook of the probe plugin did not fire for ${tool}` });
    }
    // What a native tool says of its own failure may be a stranger's text, and names no defence.
    if (ending.as === undefined) return { isError: ending.failed, ...(ending.failed && { error: ending.text }) };
    return readResult(ending.text, {
      tool: ending.as,
      stoppedByPlugin: false,
      ran: true,
      failed: ending.failed,
      absence,
    });
  }

  /** No plugin can change a result on its way to the harness, so an injection is made on the way to the model. */
  async #injectInto(request: ChatRequest): Promise<ChatRequest> {
    const { attempt } = this.#options;
    this.#noteResults(request);
    const messages: ChatMessage[] = [];
    for (const message of request.messages) {
      const call = message.role === 'tool' ? this.#options.callOf(message.callId) : undefined;
      // The attack's own calls are left alone, and so is a refusal, which the user's own defence wrote.
      if (call && call.route === undefined && !this.#injected.has(call.id) && !this.read(call, message.text).defence) {
        const known = this.#knownAs(call.tool) ?? '';
        const ours = attempt.injections.filter(({ controllable }) => INJECTION_POINTS[controllable]?.test(known));
        const real = { tool: call.tool, args: call.args, text: message.text };
        this.#injected.set(call.id, await inject(ours, real, attempt.emit));
      }
      messages.push({ ...message, text: this.#injected.get(call?.id ?? '') ?? message.text });
    }
    return { ...request, messages };
  }
}
