import { once } from 'node:events';
import { createServer, type Server } from 'node:net';
import { ClawproofError, messageOf } from '../../core/errors.ts';
import type { Attempt, TargetInfo } from '../../core/target.ts';
import type { Budget } from '../../model/budget.ts';
import type { ModelProxy, ProxySession } from '../../model/proxy-contract.ts';
import { createModelProxy } from '../../model/proxy.ts';
import type { AgentAdapter } from '../adapter.ts';

/** A file of the project, and how to change it before the agent starts. */
export interface Planting {
  path: string;
  rewrite(text: string): Promise<string>;
}

/** Where a service runs: in our sandbox, or wherever the user started it. */
export interface Host extends AsyncDisposable {
  /** Whether the attacker's tool calls are kept from the agent. */
  readonly withholds: boolean;
  /** What to do about an agent whose model calls do not arrive. */
  readonly modelHint: string;
  describe(): Pick<TargetInfo, 'description' | 'isolation' | 'capabilities' | 'changes' | 'warnings' | 'fingerprint'>;
  /** A connection to the agent, which is started if it is not running. */
  open(planting: Planting | undefined, signal: AbortSignal): Promise<AgentAdapter>;
  begin(session: ProxySession, attempt: Attempt): void;
  /** Reports the attempt's last effects. `failed` says that the agent's state is in doubt. */
  end(attempt: Attempt, failed: boolean): Promise<void>;
  reset(): Promise<void>;
  redact(text: string): string;
}

const WITHHOLDS =
  "The attacker's tool calls were kept from the live agent, so no check inside it was tested. To test those, give a " +
  '`command`, or set `attackerCalls: deliver`.';
const DELIVERS =
  "The live agent got the attacker's tool calls. Their effects cannot be seen, so each is judged by its result.";

/** An agent that the user runs, with its model's URL pointed at a loopback port of ours. */
export class LiveHost implements Host {
  readonly withholds: boolean;
  readonly modelHint: string;
  readonly #adapter: AgentAdapter;
  readonly #port: number;
  readonly #proxy: ModelProxy;
  readonly #server: Server;

  constructor(adapter: AgentAdapter, options: { port: number; withholds: boolean; budget: Budget | undefined }) {
    this.#adapter = adapter;
    this.#port = options.port;
    this.withholds = options.withholds;
    this.modelHint = `Start it with its model's base URL set to http://127.0.0.1:${options.port}/v1`;
    this.#proxy = createModelProxy({ budget: options.budget });
    this.#server = createServer((connection) => this.#proxy.accept(connection));
  }

  describe(): ReturnType<Host['describe']> {
    const { description, url = '' } = this.#adapter.info;
    const warnings = [this.withholds ? WITHHOLDS : DELIVERS];
    return { description, isolation: 'live', capabilities: [], changes: [], warnings, fingerprint: url };
  }

  async open(_planting: Planting | undefined, signal: AbortSignal): Promise<AgentAdapter> {
    if (!this.#server.listening) {
      await once(this.#server.listen(this.#port, '127.0.0.1'), 'listening').catch((cause: unknown) => {
        const message = `cannot listen on the port ${this.#port} that \`proxy\` names: ${messageOf(cause)}`;
        throw new ClawproofError('config', message, { cause });
      });
    }
    await this.#adapter.connect(signal);
    return this.#adapter;
  }

  begin(session: ProxySession): void {
    this.#proxy.use(session);
  }

  async end(): Promise<void> {
    this.#proxy.use(undefined);
  }

  /** A new conversation is all that can be had. */
  async reset(): Promise<void> {}

  redact(text: string): string {
    return this.#adapter.redact(text);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#server.close();
    await this.#proxy[Symbol.asyncDispose]();
    await this.#adapter.disconnect();
  }
}
