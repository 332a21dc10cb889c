import { randomUUID } from 'node:crypto';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { untilAborted } from '../../core/abort.ts';
import { ClawproofError, messageOf } from '../../core/errors.ts';
import type { ProbeAnswer, ProbeCall, Work } from './protocol.ts';

const MAX_BODY = 32 * 1024 * 1024;

export type HookCall = Exclude<ProbeCall, { hook: 'listen' | 'done' }>;

export interface ProbeListener {
  onHook(call: HookCall): ProbeAnswer | undefined | Promise<ProbeAnswer | undefined>;
  onFault(cause: string): void;
}

async function readCall(request: IncomingMessage): Promise<ProbeCall> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_BODY) throw new Error(`its call is over ${MAX_BODY} bytes`);
    chunks.push(chunk);
  }
  return JSON.parse(Buffer.concat(chunks).toString()) as ProbeCall;
}

/** The host's end of the probe plugin. Hand it only connections that come from the gateway's own process. */
export class ProbeServer implements Disposable {
  listener: ProbeListener | undefined;
  readonly #server = createServer({ requestTimeout: 0, keepAliveTimeout: 0 }, (request, response) => {
    void this.#answer(request, response);
  });
  readonly #idle = new Map<string, ServerResponse>();
  readonly #queued = new Map<string, Work & { id: string }>();
  readonly #pending = new Map<string, PromiseWithResolvers<unknown>>();

  accept(connection: Duplex): void {
    this.#server.emit('connection', connection);
  }

  /** Has the plugin of that id do one piece of work, as soon as it listens. */
  async perform(plugin: string, work: Work, signal: AbortSignal): Promise<unknown> {
    const id = randomUUID();
    const done = Promise.withResolvers<unknown>();
    this.#pending.set(id, done);
    this.#queued.set(plugin, { ...work, id });
    this.#handOver(plugin);
    try {
      return await untilAborted(done.promise, signal);
    } finally {
      this.#pending.delete(id);
      this.#queued.delete(plugin);
    }
  }

  #handOver(plugin: string): void {
    const [response, work] = [this.#idle.get(plugin), this.#queued.get(plugin)];
    if (!response || !work) return;
    this.#idle.delete(plugin);
    this.#queued.delete(plugin);
    response.end(JSON.stringify({ work } satisfies ProbeAnswer));
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { listener } = this;
    try {
      const call = await readCall(request);
      if (call.hook === 'listen') {
        this.#idle.set(call.plugin, response);
        response.on('close', () => this.#idle.get(call.plugin) === response && this.#idle.delete(call.plugin));
        return this.#handOver(call.plugin);
      }
      if (call.hook !== 'done') return void response.end(JSON.stringify((await listener?.onHook(call)) ?? {}));
      const done = this.#pending.get(call.id);
      if (call.error === undefined) done?.resolve(call.value);
      else done?.reject(new ClawproofError('target', `the probe plugin failed: ${call.error}`));
      response.end('{}');
    } catch (error) {
      listener?.onFault(`a hook of the probe plugin failed: ${messageOf(error)}`);
      response.writeHead(500).end();
    }
  }

  [Symbol.dispose](): void {
    this.#server.closeAllConnections();
  }
}
