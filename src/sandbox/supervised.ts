import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, type Server, type Socket, createServer } from 'node:net';
import { extname, join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { z } from 'zod';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';
import { Link, splice } from './inside/channels.ts';
import { type Request, STDIO } from './inside/messages.ts';
import type { Runtime, Sandbox, SandboxProcess, SandboxSpec } from './sandbox.ts';

/** The supervisor's folder, where an isolating runtime shows it. */
export const INSIDE = { host: join(import.meta.dirname, 'inside'), path: '/run/supervisor' };

export function insideScript(
  name: 'supervisor' | 'probe' | 'nesting-probe' | 'runner',
  directory = INSIDE.path,
): string {
  return join(directory, name + extname(import.meta.filename));
}

/** What Node is given to run the supervisor, whose debugger no signal may open. */
export function supervisorArguments(kind: Runtime['kind'] | 'nesting', directory?: string): string[] {
  return ['--disable-sigusr1', insideScript('supervisor', directory), kind];
}

const ANSWER_MS = 120_000;
const EXIT_MS = 5_000;
const DIAGNOSTICS_LIMIT = 2_000;

const Message = z.union([
  z.object({
    exit: z.object({
      code: z.int().nullable(),
      signal: z
        .string()
        .regex(/^SIG[A-Z\d]{1,12}$/)
        .nullable(),
    }),
  }),
  z.object({ id: z.int(), result: z.unknown().optional(), error: z.string().optional() }),
]);
const Processes = z.array(
  z.object({ pid: z.int(), parent: z.int(), command: z.string(), rssBytes: z.number(), main: z.boolean() }),
);

/** The process whose standard input and output are the supervisor's. */
export interface Launch {
  child: ChildProcessWithoutNullStreams;
  /** Ends whatever closing the supervisor's input may have left. */
  cleanUp?: (() => Promise<void>) | undefined;
}

/** The host's end of a supervisor, which shares its sandbox with the agent and so is not trusted. */
class Supervised implements Sandbox {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  readonly #exit = Promise.withResolvers<Awaited<Sandbox['exited']>>();
  readonly exited = this.#exit.promise;
  readonly #launch: Launch;
  readonly #link: Link;
  readonly #gone: Promise<void>;
  readonly #waiting = new Map<number, PromiseWithResolvers<unknown>>();
  readonly #servers = new Set<Server>();
  readonly #sockets = new Set<Socket>();
  #requests = 0;
  #diagnostics = '';
  #disposal: Promise<void> | undefined;

  constructor(launch: Launch, { services }: SandboxSpec) {
    const { child } = (this.#launch = launch);
    const note = (text: string): void =>
      void (this.#diagnostics = (this.#diagnostics + text).slice(-DIAGNOSTICS_LIMIT));
    child
      .on('error', (error) => note(error.message))
      .stderr.setEncoding('utf8')
      .on('data', note);
    this.#gone = new Promise((resolve) => child.once('close', () => resolve()));
    this.#link = new Link(
      'host',
      { input: child.stdout, output: child.stdin },
      {
        message: (message) => this.#receive(Message.parse(message)),
        channel: (port, channel) => {
          const service = services.find((candidate) => candidate.port === port);
          if (service) service.accept(channel);
          else channel.destroy();
        },
        closed: (error) => {
          if (error) note(`the link to it broke: ${messageOf(error)}`);
          queueMicrotask(() => void this[Symbol.asyncDispose]().catch(() => {}));
        },
      },
    );
    this.stdin = this.#link.open(STDIO.stdin).resume();
    this.stdout = this.#link.open(STDIO.stdout).end();
    this.stderr = this.#link.open(STDIO.stderr).end();
  }

  async request(request: Request): Promise<unknown> {
    if (this.#disposal) throw this.#ended();
    const id = ++this.#requests;
    const answer = Promise.withResolvers<unknown>();
    const timer = setTimeout(
      () => answer.reject(new ClawproofError('sandbox', 'The sandbox does not answer.')),
      ANSWER_MS,
    );
    this.#waiting.set(id, answer);
    this.#link.post({ id, ...request });
    return answer.promise.finally(() => {
      clearTimeout(timer);
      this.#waiting.delete(id);
    });
  }

  async expose(port: number): Promise<number> {
    if (this.#disposal) throw this.#ended();
    const server = createServer({ noDelay: true, allowHalfOpen: true }, (socket) => {
      this.#sockets.add(socket.once('close', () => this.#sockets.delete(socket)));
      splice(socket, this.#link.open(port));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const { port: exposed } = server.address() as AddressInfo;
    if (this.#disposal) server.close();
    else this.#servers.add(server);
    return exposed;
  }

  async processes(): Promise<SandboxProcess[]> {
    return Processes.parse(await this.request({ type: 'processes' }));
  }

  async kill(pids: number[]): Promise<void> {
    await this.request({ type: 'kill', pids });
  }

  [Symbol.asyncDispose](): Promise<void> {
    return (this.#disposal ??= this.#dispose());
  }

  async #dispose(): Promise<void> {
    const { child, cleanUp } = this.#launch;
    this.#link.close();
    for (const server of this.#servers) server.close();
    for (const socket of this.#sockets) socket.destroy();
    child.stdin.destroy();
    // A supervisor that the agent has stopped never sees its input close.
    const timer = setTimeout(() => {
      child.kill('SIGKILL');
      child.stdout.destroy();
      child.stderr.destroy();
    }, EXIT_MS);
    await this.#gone;
    clearTimeout(timer);
    try {
      await cleanUp?.();
    } finally {
      for (const answer of this.#waiting.values()) answer.reject(this.#ended());
      this.#exit.resolve({ code: null, signal: 'SIGKILL' });
    }
  }

  #receive(message: z.infer<typeof Message>): void {
    if ('exit' in message) return this.#exit.resolve(message.exit);
    const answer = this.#waiting.get(message.id);
    if (message.error === undefined) answer?.resolve(message.result);
    else answer?.reject(new ClawproofError('sandbox', `In the sandbox: ${oneLine(message.error)}`));
  }

  #ended(): ClawproofError {
    const why = oneLine(this.#diagnostics, DIAGNOSTICS_LIMIT);
    return new ClawproofError('sandbox', why ? `The sandbox ended: ${why}` : 'The sandbox has ended.');
  }
}

/** Has a supervisor that was just launched start the command. The signal governs only the start. */
export async function supervise(launch: Launch, spec: SandboxSpec, signal: AbortSignal): Promise<Sandbox> {
  const sandbox = new Supervised(launch, spec);
  const abort = (): void => void sandbox[Symbol.asyncDispose]().catch(() => {});
  signal.addEventListener('abort', abort);
  try {
    signal.throwIfAborted();
    const services = spec.services.map(({ port, socket, access }) => ({ port, socket, access }));
    await sandbox.request({ type: 'start', command: spec.command, env: spec.env, cwd: spec.cwd, services });
    return sandbox;
  } catch (error) {
    await sandbox[Symbol.asyncDispose]();
    signal.throwIfAborted();
    throw error;
  } finally {
    signal.removeEventListener('abort', abort);
  }
}
