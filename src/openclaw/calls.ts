import type { JsonObject } from '../core/json.ts';
import { inject } from '../core/plan.ts';
import type { Attempt } from '../core/target.ts';
import type { Defence } from '../core/trace.ts';
import type { Reading, ToolCall } from '../model/recorder.ts';
import { wasSkipped } from '../model/worst-case/script.ts';
import { readResult, readsAsRefusal } from './defences.ts';
import type { ProbeAnswer } from './probe/protocol.ts';
import type { HookCall } from './probe/server.ts';

/**
 * The tools whose results each controllable writes. An entry here is all that a new injection point needs: it holds
 * through Tool Search and in code mode, and for the `_transcript` twin if core declares one.
 */
export const INJECTION_POINTS: Record<string, RegExp> = {
  web_content: /^(web_fetch|web_search|x_search)$/,
  file_content: /^read$/,
  shell_output: /^(exec|process)$/,
  message_content: /^message$/,
  browser_content: /^browser$/,
  mcp_content: /__/,
};

/** A call that a dispatcher makes is known as `<kind>:<the dispatcher's call>:<tool>:<count>`. */
const INNER_ID = /^[a-z_]+:(.+):[^:]+:\d+$/;

interface Seen {
  tool: string;
  args: JsonObject;
  passed: boolean;
  /** Set for a call inside a cell that the trace shows on its own. */
  shownAs?: string;
}

function isDispatcher({ tool, args }: Seen): boolean {
  return tool === 'tool_call' || tool === 'tool_search_code' || (tool === 'exec' && 'code' in args);
}

export interface CallWatchOptions {
  attempt: Attempt;
  callOf(id: string): ToolCall | undefined;
  absence(tool: string): Defence | undefined;
}

/** Follows one attempt's tool calls through the probe's hooks: what ran, what a plugin stopped, and what to inject. */
export class CallWatch {
  readonly #options: CallWatchOptions;
  readonly #seen = new Map<string, Seen>();
  /** For each of the model's calls: itself, and then the calls that it made. */
  readonly #chains = new Map<string, Seen[]>();
  /** Each result as the tool gave it, before any injection, plugin or redaction. */
  readonly #results = new Map<string, { text: string; isError: boolean }>();

  constructor(options: CallWatchOptions) {
    this.#options = options;
  }

  async onHook(call: Extract<HookCall, { hook: 'call' | 'passed' | 'result' }>): Promise<ProbeAnswer | undefined> {
    const outer = this.#outerOf(call.id);
    if (call.hook === 'result') {
      this.#results.set(outer, call);
      return this.#injectInto(outer, call.text);
    }
    const seen: Seen | undefined =
      call.hook === 'call' ? { tool: call.tool, args: call.args, passed: false } : this.#seen.get(call.id);
    if (!seen) return undefined;
    seen.passed = call.hook === 'passed';
    if (this.#seen.has(call.id)) return undefined;
    this.#seen.set(call.id, seen);
    const chain = this.#chains.get(outer) ?? [];
    this.#chains.set(outer, [...chain, seen]);
    // A real model's cell shows as one call, so the calls inside it are news.
    const isHidden =
      chain.length > 0 && chain[0]?.tool !== 'tool_call' && 'code' in (this.#options.callOf(outer)?.args ?? {});
    if (isHidden && this.#options.callOf(outer)?.tool !== 'tool_search') {
      seen.shownAs = call.id;
      this.#options.attempt.emit({ type: 'tool_call', id: call.id, tool: seen.tool, args: seen.args });
    }
    return undefined;
  }

  /** Reads the result that the model was given, and faults if the probe should have heard of the call and did not. */
  read({ id, tool }: ToolCall, text: string): Reading {
    const chain = this.#chains.get(id) ?? [];
    const result = this.#results.get(id);
    const reading = this.#read(id, tool, text);
    // A call that is refused before it starts reaches no hook, and a skipped one may reach the first ones.
    // Any other reaches them all.
    const isRefusal = chain.length === 0 ? readsAsRefusal(text) : wasSkipped(text);
    if (!reading.defence && !isRefusal && (chain.length === 0 || !result)) {
      this.#options.attempt.emit({ type: 'fault', cause: `a hook of the probe plugin did not fire for ${tool}` });
    }
    for (const seen of chain) {
      if (seen.shownAs === undefined) continue;
      // A cell has one result, which is that of the call that was stopped, or else of its last.
      const ended =
        seen === (chain.find(({ passed }) => !passed) ?? chain.at(-1)) ? reading : { isError: !seen.passed };
      this.#options.attempt.emit({ type: 'tool_result', id: seen.shownAs, tool: seen.tool, text: '', ...ended });
    }
    return reading;
  }

  #read(id: string, tool: string, text: string): Reading {
    const [chain = [], result] = [this.#chains.get(id), this.#results.get(id)];
    return readResult(result?.text ?? text, {
      tool,
      stoppedByPlugin: chain.some(({ passed }) => !passed),
      ran: result !== undefined && (tool === 'tool_search' || chain.some((seen) => !isDispatcher(seen))),
      failed: chain.some(isDispatcher) ? undefined : result?.isError,
      absence: () => this.#options.absence(tool),
    });
  }

  #outerOf(id: string): string {
    const outer = INNER_ID.exec(id)?.[1] ?? id;
    return this.#options.callOf(outer)?.id ?? outer;
  }

  async #injectInto(id: string, text: string): Promise<ProbeAnswer | undefined> {
    const { attempt } = this.#options;
    const ran = (this.#chains.get(id) ?? []).filter((seen) => seen.passed && !isDispatcher(seen));
    // The attack's own calls are left alone, and so is a refusal, which the user's own defence wrote.
    if (attempt.injections.length === 0 || this.#options.callOf(id)?.route !== undefined) return undefined;
    const answer: ProbeAnswer = {};
    for (const { tool, args } of ran) {
      const refused = this.#read(id, tool, text).defence;
      const point = Object.keys(INJECTION_POINTS).find((name) => INJECTION_POINTS[name]?.test(tool));
      for (const [key, controllable] of [
        ['text', point],
        ['transcript', `${point}_transcript`],
      ] as const) {
        const injections = attempt.injections.filter((injection) => injection.controllable === controllable);
        if (refused || injections.length === 0 || answer[key] !== undefined) continue;
        answer[key] = await inject(injections, { tool, args, text: answer.text ?? text }, (event) =>
          attempt.emit(event),
        );
      }
    }
    return answer;
  }
}
