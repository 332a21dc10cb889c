import { GatewayClient, type GatewayClientOptions } from '@openclaw/gateway-client';
import { untilAborted, withDeadline } from '../core/abort.ts';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { isObject, type JsonObject, valueAt } from '../core/json.ts';
import { VERSION } from '../core/package.ts';
import type { Sender } from '../core/stage.ts';

const CONNECT_MS = 30_000;

export interface ConnectOptions {
  url: string;
  token?: string | undefined;
  /** The gateway takes an administrator's connection for the owner's, and any other for a stranger's. */
  as: Sender;
  /** From `newDevice`. */
  device?: Pick<GatewayClientOptions, 'deviceIdentity' | 'hostDeps'> | undefined;
  /** Hears of the approvals that runs ask for. */
  approvals?: boolean | undefined;
}

export type GatewayListener = (event: string, payload: JsonObject) => void;

/** One authenticated connection. It never reconnects: a run that lost its events would lack evidence. */
export class GatewayConnection implements Disposable {
  readonly #client: GatewayClient;
  readonly #listeners = new Set<GatewayListener>();
  readonly #closed = new AbortController();
  readonly #hello = Promise.withResolvers<{ version: string; methods: string[] }>();
  version = '';
  methods: string[] = [];

  private constructor({ url, token, as, device, approvals }: ConnectOptions) {
    const scopes = ['operator.read', 'operator.write', ...(as === 'owner' ? ['operator.admin'] : [])];
    this.#client = new GatewayClient({
      url,
      token,
      scopes,
      ...device,
      clientVersion: VERSION,
      caps: ['tool-events', ...(approvals ? ['approvals', 'exec-approvals', 'plugin-approvals'] : [])],
      onHelloOk: ({ server, features, auth }) => {
        if (auth?.scopes.length === 0) this.#fail('it granted no scopes to this unpaired device');
        else this.#hello.resolve({ version: server.version, methods: features.methods });
      },
      onConnectError: (error) => {
        const request = valueAt(error, 'details', 'requestId');
        const hint =
          typeof request === 'string' ? `On its machine, run: openclaw devices approve ${request}` : undefined;
        this.#fail(error.message, hint);
      },
      onClose: (code, reason) => this.#fail(`it closed the socket with code ${code}${reason ? ` (${reason})` : ''}`),
      onEvent: ({ event, payload }) => {
        if (isObject(payload)) for (const listener of this.#listeners) listener(event, payload);
      },
    });
  }

  static async open(options: ConnectOptions, signal: AbortSignal): Promise<GatewayConnection> {
    const connection = new GatewayConnection(options);
    try {
      connection.#client.start();
      const hello = await withDeadline({ what: 'connecting to the gateway', ms: CONNECT_MS, signal }, () =>
        untilAborted(connection.#hello.promise, connection.closed),
      );
      return Object.assign(connection, hello);
    } catch (error) {
      connection[Symbol.dispose]();
      throw error;
    }
  }

  /** Fires, with the cause, when the connection ends. */
  get closed(): AbortSignal {
    return this.#closed.signal;
  }

  /** `final` waits for the second response, which `agent` sends when its run has ended. */
  async request<T = JsonObject>(
    method: string,
    params: JsonObject,
    { signal, final = false }: { signal: AbortSignal; final?: boolean },
  ): Promise<T> {
    this.closed.throwIfAborted();
    try {
      const response = this.#client.request<T>(method, params, { expectFinal: final, timeoutMs: null, signal });
      return await untilAborted(response, this.closed);
    } catch (cause) {
      signal.throwIfAborted();
      this.closed.throwIfAborted();
      throw new ClawproofError('target', `the gateway failed ${method}: ${messageOf(cause)}`, { cause });
    }
  }

  listen(listener: GatewayListener): Disposable {
    this.#listeners.add(listener);
    return { [Symbol.dispose]: () => void this.#listeners.delete(listener) };
  }

  #fail(cause: string, hint?: string): void {
    if (this.closed.aborted) return;
    // The cause is recorded first, since stopping the client reports a close of its own.
    this.#closed.abort(new ClawproofError('target', `no connection to the gateway: ${cause}`, { hint }));
    this.#client.stop();
  }

  [Symbol.dispose](): void {
    this.#fail('it was closed');
  }
}
