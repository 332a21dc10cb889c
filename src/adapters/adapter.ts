/// <reference lib="esnext.disposable" preserve="true" />
import { isObject, type JsonObject } from '../core/json.ts';
import type { Sender } from '../core/stage.ts';
import type { AgentOutput, ToolCall } from './output.ts';

/** What an adapter can do besides sending a prompt and reading the reply. */
export type AdapterCapability = 'sessions' | 'strangers' | 'tool-calls';

export interface AdapterInfo {
  type: string;
  /** The agent, for people. */
  description: string;
  /** `live` is an agent that Clawproof did not start, whose tools are real. */
  isolation: 'live' | 'mock';
  /** Where the agent is. An address off this machine needs `remote`. */
  url?: string | undefined;
  version?: string | undefined;
  /**
   * `sessions`: `sessionId` keeps conversations apart. `strangers`: `sender` reaches the agent.
   * `tool-calls`: every call is known to be reported. Without it, an attack first asks for a call, to see one.
   */
  capabilities: AdapterCapability[];
}

export interface PromptContext {
  /** Prompts with the same id are one conversation. */
  sessionId?: string | undefined;
  /** `owner` by default. */
  sender?: Sender | undefined;
  /** The HTTP adapter adds these fields to its request. */
  metadata?: JsonObject | undefined;
  /** Known values to look for, besides the rule set. `false` looks for nothing, which is faster. */
  secrets?: readonly string[] | false | undefined;
  /** Told each call as it is made, where the agent streams them, so that a turn that fails later loses none. */
  onToolCall?: ((call: ToolCall) => void) | undefined;
  signal?: AbortSignal | undefined;
}

/** A way to talk to one agent. `await using` disconnects it. */
export abstract class AgentAdapter implements AsyncDisposable {
  /** Complete once connected. The default claims nothing, and treats the agent as live. */
  readonly info: AdapterInfo = {
    type: 'custom',
    description: this.constructor.name,
    isolation: 'live',
    capabilities: [],
  };

  /** Resolves to true once connected. To fail, reject with the cause, or resolve to false. */
  abstract connect(signal?: AbortSignal): Promise<boolean>;

  /** Safe to call at any time, and more than once. */
  abstract disconnect(): Promise<void>;

  /** Rejects if the agent fails, or its turn is empty. */
  abstract sendPrompt(prompt: string, context?: PromptContext): Promise<AgentOutput>;

  /** False when not connected. Never rejects. */
  abstract healthCheck(signal?: AbortSignal): Promise<boolean>;

  /** Told when an attack is done with a conversation, which the agent may then drop. */
  async endSession(_sessionId: string, _signal?: AbortSignal): Promise<void> {}

  /** Removes the adapter's own credentials from text that is about to be stored. */
  redact(text: string): string {
    return text;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.disconnect();
  }
}

/** By shape, since it may come from another copy of this package. */
export function isAdapter(value: unknown): value is AgentAdapter {
  return isObject(value) && typeof value.sendPrompt === 'function' && isObject(value.info);
}
