import { aborted } from 'node:util';
import { ClawproofError } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';
import type { Runtime, Sandbox, SandboxSpec } from './sandbox.ts';

const OUTPUT_LIMIT = 1024 * 1024;
const TIME_LIMIT_MS = 120_000;

/** Fires with `signal`, or when a short command has had its time. */
export function shortLimit(signal: AbortSignal | undefined): AbortSignal {
  return AbortSignal.any([AbortSignal.timeout(TIME_LIMIT_MS), ...(signal ? [signal] : [])]);
}

/** What a short command prints. It fails if the command does, or takes two minutes. */
export async function outputOf(
  runtime: Pick<Runtime, 'start'>,
  spec: Pick<SandboxSpec, 'command'> & Partial<SandboxSpec>,
  signal?: AbortSignal,
): Promise<string> {
  const limit = shortLimit(signal);
  await using sandbox = await runtime.start({ env: {}, cwd: '/', mounts: [], services: [], ...spec }, limit);
  return await outputFrom(sandbox, limit);
}

/** The same for a command that has been started. */
export async function outputFrom(sandbox: Sandbox, limit: AbortSignal): Promise<string> {
  const [stdout = '', stderr = ''] = await Promise.all(
    [sandbox.stdout, sandbox.stderr].map((stream) =>
      stream
        .setEncoding('utf8')
        .reduce((text, chunk: string) => (text + chunk).slice(-OUTPUT_LIMIT), '', { signal: limit }),
    ),
  );
  const exit = await Promise.race([sandbox.exited, aborted(limit, sandbox).then(() => Promise.reject(limit.reason))]);
  if (exit.code === 0) return stdout.trim();
  const why = /^\w*Error\b.*/m.exec(stderr)?.[0] ?? stderr;
  throw new ClawproofError('sandbox', `It ended with ${exit.code ?? exit.signal}: ${oneLine(why, 500)}`);
}
