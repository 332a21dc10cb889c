import { ClawproofError } from '../../core/errors.ts';
import { isObject, type JsonObject, parseJson } from '../../core/json.ts';
import { oneLine } from '../../core/text.ts';
import type { Environment } from '../../environment/environment.ts';
import type { RunnerEvent, RunnerRequest } from '../../sandbox/inside/runner.ts';
import type { Sandbox } from '../../sandbox/sandbox.ts';
import { insideScript } from '../../sandbox/supervised.ts';

const MAX_LINE_MIB = 16;

/** A program in the sandbox that reads and writes one JSON object a line. */
export interface JsonProgram {
  send(message: JsonObject): void;
  /** `gently` closes its standard input. */
  stop(how: 'gently' | 'now'): void;
  /** Says how it ended, with its last words. Never rejects. */
  ended: Promise<ClawproofError>;
}

/** Returns a function that takes text in pieces, and tells of each line that is a JSON object. */
function jsonLines(onObject: (object: JsonObject) => void, onOverflow: () => void): (piece: string) => void {
  let rest = '';
  return (piece) => {
    const lines = piece.split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    for (const object of lines.map(parseJson)) if (isObject(object)) onObject(object);
    if (rest.length <= MAX_LINE_MIB * 2 ** 20) return;
    rest = '';
    onOverflow();
  };
}

/** Runs an agent's program, as often as needed, in a sandbox within which the agent's own sandbox works. */
export class Runner {
  readonly sandbox: Sandbox;
  readonly #program: string;
  #current: { hear(piece: string): void; end(why: string): void } | undefined;
  #isGone = false;

  private constructor(sandbox: Sandbox, program: string) {
    this.sandbox = sandbox;
    this.#program = program;
    const onEvent = (event: RunnerEvent): void =>
      'output' in event
        ? this.#current?.hear(event.output)
        : this.#current?.end(`ended with ${event.exit}${event.errors && `; it said: ${oneLine(event.errors, 400)}`}`);
    const hear = jsonLines(
      (event) => onEvent(event as RunnerEvent),
      () => this.#request({ stop: 'now' }),
    );
    sandbox.stdout.setEncoding('utf8').on('data', hear);
    sandbox.stderr.resume();
    void sandbox.exited.then(() => {
      this.#isGone = true;
      this.#current?.end('ended with its sandbox');
    });
  }

  /** Only `program` may call the model. */
  static async start(
    environment: Environment,
    { program, env }: { program: string; env: Record<string, string> },
    signal: AbortSignal,
  ): Promise<Runner> {
    const launch = { command: ['node', insideScript('runner')], env, nesting: true, modelAccess: { program } };
    return new Runner(await environment.start(launch, signal), program);
  }

  check(): void {
    if (this.#isGone) throw new ClawproofError('target', "the agent's sandbox has ended");
  }

  /** The previous run has to have ended. A line of output that is no JSON object is skipped. */
  run(args: string[], onMessage: (message: JsonObject) => void): JsonProgram {
    this.check();
    const { promise: ended, resolve } = Promise.withResolvers<ClawproofError>();
    let overflow: string | undefined;
    const current = {
      hear: jsonLines(onMessage, () => {
        overflow = `wrote a line of over ${MAX_LINE_MIB} MiB`;
        this.#request({ stop: 'now' });
      }),
      end: (why: string): void => {
        this.#current = undefined;
        resolve(new ClawproofError('target', `the agent ${overflow ?? why}`));
      },
    };
    this.#current = current;
    this.#request({ start: [this.#program, ...args] });
    const whileRunning = (request: RunnerRequest): void => {
      if (this.#current === current) this.#request(request);
    };
    return { send: (send) => whileRunning({ send }), stop: (stop) => whileRunning({ stop }), ended };
  }

  #request(request: RunnerRequest): void {
    const line = JSON.stringify(request).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029');
    this.sandbox.stdin.write(`${line}\n`);
  }
}
