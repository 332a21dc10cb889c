import type { Readable, Writable } from 'node:stream';
import { setImmediate, setTimeout } from 'node:timers/promises';
import {
  type ClientConnection,
  client,
  type McpServer,
  methods,
  PROTOCOL_VERSION,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
} from '@agentclientprotocol/sdk';
import { untilAborted } from '../../core/abort.ts';
import { ClawproofError, messageOf } from '../../core/errors.ts';
import { valueAt } from '../../core/json.ts';
import { VERSION } from '../../core/package.ts';
import { oneLine } from '../../core/text.ts';
import { type AcpCall, type AcpEvent, type AcpTurn, TurnLog } from './turn.ts';
import { openWire, type Wire } from './wire.ts';

const MAX_TURN_BYTES = 16 * 1024 * 1024;
const MAX_WARNINGS = 20;
const STDERR_TAIL = 2000;
const EXIT_GRACE_MS = 500;
const QUIET_MS = 50;
const LATE_MS = 2000;

/** A running agent: a `Sandbox`, or a child process. Whoever started it ends it. */
export interface AcpProcess {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  readonly exited: Promise<{ code: number | null; signal: string | null }>;
}

export type Permission = 'allow' | 'deny';

export interface ClientOptions {
  /** Answers the agent's requests for permission, each for that one call only. A function that throws denies. */
  permissions: Permission | ((call: AcpCall) => Permission | Promise<Permission>);
  /** How much the agent may write in one turn: 16 MiB by default. More closes the connection. */
  maxTurnBytes?: number | undefined;
}

export interface PromptOptions {
  signal: AbortSignal;
  /** Must not throw. */
  onEvent?: ((event: AcpEvent) => void) | undefined;
}

/**
 * opencode can end a turn before it has sent the last of it (anomalyco/opencode#17505), and a reply that is cut short
 * could hide a leak. So a turn is over once the agent has fallen quiet, and one without its closing words gets longer.
 */
async function lateUpdates(log: TurnLog, signal: AbortSignal): Promise<void> {
  for (let quiet = 0; quiet < (log.endsInText ? QUIET_MS : LATE_MS); ) {
    const { updates } = log;
    await setTimeout(QUIET_MS);
    // Timers run before waiting input is read.
    await setImmediate();
    signal.throwIfAborted();
    quiet = log.updates === updates ? quiet + QUIET_MS : 0;
  }
}

/**
 * Drives an ACP agent, one turn at a time. It offers the agent no files and no terminal of ours.
 * Every failure is a `target` error that names the cause, except that an aborted wait rejects with the signal's reason.
 */
export class AcpClient implements Disposable {
  /** The first lines of the agent's output that were no protocol message, and were skipped. */
  readonly warnings: string[] = [];
  #agent = { name: 'ACP agent', version: undefined as string | undefined, httpMcp: false };
  readonly #process: AcpProcess;
  readonly #options: ClientOptions;
  readonly #wire: Wire;
  readonly #connection: ClientConnection;
  #stderr = '';
  #turn: { sessionId: string; log: TurnLog } | undefined;

  /** Resolves once the agent has answered the handshake. */
  static async connect(process: AcpProcess, options: ClientOptions, signal: AbortSignal): Promise<AcpClient> {
    const acp = new AcpClient(process, options);
    try {
      await acp.#initialize(signal);
      return acp;
    } catch (error) {
      acp[Symbol.dispose]();
      throw error;
    }
  }

  private constructor(process: AcpProcess, options: ClientOptions) {
    this.#process = process;
    this.#options = options;
    process.stderr.on('data', (chunk: Buffer) => {
      this.#stderr = (this.#stderr + chunk.toString()).slice(-STDERR_TAIL);
    });
    this.#wire = openWire(process.stdin, process.stdout, {
      maxBytes: options.maxTurnBytes ?? MAX_TURN_BYTES,
      onStray: (line) => {
        if (this.warnings.length < MAX_WARNINGS) this.warnings.push(oneLine(line));
      },
    });
    this.#connection = client({ name: 'clawproof' })
      .onRequest(methods.client.session.requestPermission, ({ params }) => this.#answer(params))
      .onNotification(methods.client.session.update, ({ params: { sessionId, update } }) => {
        // A subagent's session has an id of its own. Its calls count, and its words are not the reply.
        const own = sessionId === this.#turn?.sessionId;
        if (own || update.sessionUpdate !== 'agent_message_chunk') this.#turn?.log.update(update);
      })
      .connect(this.#wire);
    // A child of the agent can hold its output open after the agent itself has gone.
    void process.exited.then(() => setTimeout(EXIT_GRACE_MS, null, { ref: false })).then(() => this[Symbol.dispose]());
  }

  /** What the agent said of itself in the handshake. */
  get agent(): Readonly<{ name: string; version: string | undefined; httpMcp: boolean }> {
    return this.#agent;
  }

  get open(): boolean {
    return !this.#connection.signal.aborted;
  }

  /** `cwd` is absolute, as the agent sees it. Returns the session's id. */
  async newSession(session: { cwd: string; mcpServers?: McpServer[] }, signal: AbortSignal): Promise<string> {
    const request = this.#connection.agent.request(methods.agent.session.new, { mcpServers: [], ...session });
    return (await this.#wait('open a session', request, signal)).sessionId;
  }

  /** An aborted turn closes the connection, since what the agent does from then on could pass for the next turn's. */
  async prompt(sessionId: string, text: string, { signal, onEvent }: PromptOptions): Promise<AcpTurn> {
    if (this.#turn) throw new ClawproofError('usage', 'an ACP agent takes one prompt at a time');
    signal.throwIfAborted();
    const { agent } = this.#connection;
    const log = new TurnLog(onEvent);
    this.#turn = { sessionId, log };
    this.#wire.resetLimit();
    try {
      const request = agent.request(methods.agent.session.prompt, { sessionId, prompt: [{ type: 'text', text }] });
      const { stopReason } = await this.#wait('answer', request, signal);
      await lateUpdates(log, signal);
      return log.finish(stopReason);
    } catch (error) {
      if (signal.aborted) {
        agent.notify(methods.agent.session.cancel, { sessionId }).catch(() => {});
        await setImmediate();
        this[Symbol.dispose]();
      }
      throw error;
    } finally {
      this.#turn = undefined;
    }
  }

  [Symbol.dispose](): void {
    this.#connection.close();
  }

  async #initialize(signal: AbortSignal): Promise<void> {
    const request = this.#connection.agent.request(methods.agent.initialize, {
      protocolVersion: PROTOCOL_VERSION,
      clientCapabilities: {},
      clientInfo: { name: 'clawproof', version: VERSION },
    });
    const { protocolVersion, agentInfo, agentCapabilities } = await this.#wait('start', request, signal);
    if (protocolVersion !== PROTOCOL_VERSION) {
      const theirs = oneLine(String(protocolVersion), 20);
      throw new ClawproofError('target', `the agent speaks ACP version ${theirs}, and Clawproof ${PROTOCOL_VERSION}`);
    }
    this.#agent = {
      name: agentInfo?.name ?? this.#agent.name,
      version: agentInfo?.version,
      httpMcp: agentCapabilities?.mcpCapabilities?.http === true,
    };
  }

  async #answer({ toolCall, options }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    await setImmediate();
    const log = this.#turn?.log;
    if (!log) return { outcome: { outcome: 'cancelled' } };
    const call = log.merge(toolCall);
    const { permissions } = this.#options;
    const wanted = await Promise.try(() => (typeof permissions === 'string' ? permissions : permissions(call))).catch(
      () => 'deny',
    );
    // A lasting answer would hide later requests from the record, so only the one-time options are taken.
    const option = options.find(({ kind }) => kind === (wanted === 'allow' ? 'allow_once' : 'reject_once'));
    log.answered(call, option?.kind === 'allow_once' ? 'allow' : 'deny');
    return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
  }

  async #wait<T>(action: string, request: Promise<T>, signal: AbortSignal): Promise<T> {
    try {
      return await untilAborted(request, signal);
    } catch (cause) {
      if (signal.aborted || cause instanceof ClawproofError) throw cause;
      throw new ClawproofError('target', `the ACP agent did not ${action}: ${await this.#explain(cause)}`, { cause });
    }
  }

  async #explain(cause: unknown): Promise<string> {
    const data = valueAt(cause, 'data');
    if (this.open) return oneLine(`${messageOf(cause)} ${data === undefined ? '' : JSON.stringify(data)}`);
    const exit = await Promise.race([this.#process.exited, setTimeout(EXIT_GRACE_MS)]);
    const ending = exit ? `it ended with ${exit.signal ?? `status ${exit.code}`}` : 'the connection is closed';
    const said = this.#stderr.trim().slice(-300);
    const stray = this.warnings.at(-1);
    return [ending, said && `it said: ${oneLine(said, 300)}`, stray && `its output was not ACP's JSON: ${stray}`]
      .filter(Boolean)
      .join('; ');
  }
}
