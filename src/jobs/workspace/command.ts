import { finished } from 'node:stream/promises';
import { setTimeout } from 'node:timers/promises';
import { withDeadline } from '../../core/abort.ts';
import { messageOf } from '../../core/errors.ts';
import { oneLine } from '../../core/text.ts';
import type { SandboxSpec } from '../../sandbox/sandbox.ts';
import { PROJECT } from './checkout.ts';
import type { Workspace } from './workspace.ts';

const MAX_OUTPUT_BYTES = 64 * 1024;
const DRAIN_MS = 1000;
/** What a shell exits with when a program is missing. */
const NOT_FOUND = 127;

export interface Command extends Pick<SandboxSpec, 'command' | 'env' | 'mounts'> {
  /** The subject of the log's last line, such as "The tests". */
  what: string;
  timeoutSeconds: number;
  services?: SandboxSpec['services'];
  /** A text to look for in all of the output, and not only in the end that is kept. */
  marker?: string | undefined;
}

export interface CommandResult {
  /** Absent if the command was killed, or ran out of time. */
  status: number | undefined;
  /** The end of the output, and how the command ended. */
  log: string;
  sawMarker: boolean;
}

/** A command as it would be typed into a shell. */
export function shellLine(words: string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(' ');
}

export function lacksProgram({ status }: CommandResult): boolean {
  return status === NOT_FOUND || status === NOT_FOUND - 1;
}

/** The last lines of a log, where a program says what went wrong. */
export function endOf(log: string): string {
  return oneLine(log.trim().split('\n').slice(-12).join('\n').slice(-800), 800);
}

/** Runs one of the owner's commands in the sandbox, at the top of the checkout. A fault of the sandbox rejects. */
export async function runCommand({ runtime, signal }: Workspace, options: Command): Promise<CommandResult> {
  const { what, command, mounts, services = [], timeoutSeconds, marker } = options;
  const spec = { command, env: { HOME: '/tmp', CI: 'true', ...options.env }, cwd: PROJECT, mounts, services };
  await using sandbox = await runtime.start(spec, signal).catch((error: unknown) => {
    if (!/^In the sandbox: spawn .*E(NOENT|ACCES|NOTDIR)$/.test(messageOf(error))) throw error;
    return undefined;
  });
  if (!sandbox) {
    const log = `${what} could not start: "${command[0]}", or the interpreter that it names, is not in the sandbox.\n`;
    return { status: NOT_FOUND, log, sawMarker: false };
  }
  sandbox.stdin.end();
  let output = Buffer.alloc(0);
  let sawMarker = false;
  const streams = [sandbox.stdout, sandbox.stderr].map((stream) =>
    stream.on('data', (chunk: Buffer) => {
      const all = Buffer.concat([output, chunk]);
      sawMarker ||= marker !== undefined && all.includes(marker);
      output = all.subarray(-MAX_OUTPUT_BYTES);
    }),
  );
  const deadline = { what, ms: timeoutSeconds * 1000, signal };
  const exit = await withDeadline(deadline, () => sandbox.exited).catch(() => undefined);
  signal.throwIfAborted();
  const drained = Promise.allSettled(streams.map((stream) => finished(stream)));
  if (exit) await Promise.race([drained, setTimeout(DRAIN_MS, undefined, { ref: false })]);
  const ending = exit ? `ended with ${exit.signal ?? `status ${exit.code}`}` : `ran past ${timeoutSeconds} s`;
  return { status: exit?.code ?? undefined, log: `${output.toString()}\n${what} ${ending}.\n`, sawMarker };
}
