import { type Command, InvalidArgumentError } from 'commander';
import { clawproofHome } from '../core/package.ts';
import { wellFormedJson } from '../core/json.ts';
import { printable } from '../core/text.ts';
import { type Engine, type EngineOptions, openEngine } from '../jobs/engine.ts';
import { localPrincipal, type Principal, principalName } from '../jobs/principal.ts';

export interface EngineCall<Options> {
  engine: Engine;
  me: Principal;
  /** My name in the audit log. */
  actor: string;
  args: string[];
  options: Options;
  /** Prints a value as JSON, or else as the text. */
  show(this: void, value: unknown, text: string): void;
}

/** Makes `act` the action of a command that works on the job store as the local user, and takes `--json`. */
export function onEngine<Options extends object>(
  command: Command,
  act: (call: EngineCall<Options>) => Promise<void>,
  opening?: EngineOptions,
): Command {
  return command.option('--json', 'print JSON').action(async () => {
    await using engine = await openEngine(clawproofHome(), opening);
    const options = command.opts<Options & { json?: boolean }>();
    const show = (value: unknown, text: string): void => {
      const line = printable(options.json ? wellFormedJson(value) : text);
      if (line) process.stdout.write(`${line}\n`);
    };
    const me = localPrincipal();
    await act({ engine, me, actor: principalName(me), args: command.args, options, show });
  });
}

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Expected a whole number from ${least} to ${most}.`);
  };
}

export function httpUrl(text: string): URL {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url;
  throw new InvalidArgumentError('Expected a URL with no path, such as https://jobs.example.');
}
