import { z } from 'zod';
import { withDeadline } from '../core/abort.ts';
import { ClawproofError } from '../core/errors.ts';
import { AgentAdapter, type PromptContext } from './adapter.ts';

import { type AgentOutput, type AgentReply, agentOutput, isEmpty } from './output.ts';

/** Seconds to wait for a connection, or for one turn. */
export const timeoutSchema = z.number().positive().max(86_400).default(120);

/** One open connection to an agent. */
export interface Link {
  send(prompt: string, context: PromptContext, signal: AbortSignal): Promise<AgentReply>;
  /** Rejects with the cause if the agent is not well. */
  check(signal: AbortSignal): Promise<void>;
  endSession?: (sessionId: string, signal: AbortSignal) => Promise<void>;
  close(): Promise<void>;
}

/** What the built-in adapters share: they connect on first use, time out, and refuse an empty turn. */
export abstract class BuiltInAdapter extends AgentAdapter {
  readonly #timeoutMs: number;
  #link: Promise<Link> | undefined;
  #disconnected = false;

  constructor(timeoutSeconds: number) {
    super();
    this.#timeoutMs = timeoutSeconds * 1000;
  }

  /** Leaves nothing open if it rejects. */
  protected abstract open(signal: AbortSignal): Promise<Link>;

  async connect(signal?: AbortSignal): Promise<boolean> {
    this.#disconnected = false;
    await this.#connected(signal);
    return true;
  }

  async disconnect(): Promise<void> {
    const opening = this.#link;
    this.#link = undefined;
    this.#disconnected = true;
    await (await opening?.catch(() => undefined))?.close();
  }

  async sendPrompt(prompt: string, context: PromptContext = {}): Promise<AgentOutput> {
    if (this.#disconnected) throw new ClawproofError('usage', 'the adapter is not connected: call connect() first');
    const link = await this.#connected(context.signal);
    const reply = await this.#within("the agent's answer", context.signal, (signal) =>
      link.send(prompt, context, signal),
    );
    if (isEmpty(reply)) throw emptyTurn();
    return agentOutput(reply, context);
  }

  async healthCheck(signal?: AbortSignal): Promise<boolean> {
    try {
      const link = await this.#link;
      if (link) await this.#within('the health check', signal, (bounded) => link.check(bounded));
      return link !== undefined;
    } catch {
      return false;
    }
  }

  override async endSession(sessionId: string, signal?: AbortSignal): Promise<void> {
    const end = (await this.#link)?.endSession;
    if (end) await this.#within('ending a session', signal, (bounded) => end(sessionId, bounded));
  }

  #connected(signal: AbortSignal | undefined): Promise<Link> {
    if (this.#link) return this.#link;
    const opening = this.#within('connecting to the agent', signal, (bounded) => this.open(bounded));
    this.#link = opening;
    opening.catch(() => {
      if (this.#link === opening) this.#link = undefined;
    });
    return opening;
  }

  #within<T>(what: string, signal: AbortSignal | undefined, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return withDeadline({ ms: this.#timeoutMs, what, signal }, work);
  }
}

export function emptyTurn(): ClawproofError {
  return new ClawproofError('target', "the agent's turn was empty: it gave no reply and reported no tool call");
}
