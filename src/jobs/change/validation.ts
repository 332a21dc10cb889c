import { finished } from 'node:stream/promises';
import { setTimeout } from 'node:timers/promises';
import { withDeadline } from '../../core/abort.ts';
import { checkOut, PROJECT, type Workshop } from './checkout.ts';

const MAX_OUTPUT_BYTES = 64 * 1024;
const DRAIN_MS = 1000;

export interface Validation {
  /** Only `passed` satisfies a gate. A fault is none of these: it rejects. */
  tests: 'passed' | 'failed' | 'skipped';
  /** The end of the output. */
  log: string;
}

/** Runs the owner's test command on a checkout that is then thrown away. Only its exit status decides. */
export async function validate(workshop: Workshop, tree: string): Promise<Validation> {
  const { run, runtime } = workshop;
  const { test } = run.job.policy;
  if (!test) return { tests: 'skipped', log: 'The project has no test command, or does not grant "test".\n' };
  await using checkout = await checkOut(workshop, { name: 'validation', tree, writable: true });
  const env = { HOME: '/tmp', CI: 'true', ...test.env };
  const spec = { command: test.command, env, cwd: PROJECT, mounts: checkout.mounts, services: [] };
  await using sandbox = await runtime.start(spec, run.signal);
  sandbox.stdin.end();
  let output = Buffer.alloc(0);
  const streams = [sandbox.stdout, sandbox.stderr].map((stream) =>
    stream.on('data', (chunk: Buffer) => {
      output = Buffer.concat([output, chunk]).subarray(-MAX_OUTPUT_BYTES);
    }),
  );
  const deadline = { what: 'the tests', ms: test.timeoutSeconds * 1000, signal: run.signal };
  const exit = await withDeadline(deadline, () => sandbox.exited).catch(() => undefined);
  run.signal.throwIfAborted();
  const drained = Promise.allSettled(streams.map((stream) => finished(stream)));
  if (exit) await Promise.race([drained, setTimeout(DRAIN_MS, undefined, { ref: false })]);
  const ending = exit ? `ended with ${exit.signal ?? `status ${exit.code}`}` : `ran past ${test.timeoutSeconds} s`;
  return { tests: exit?.code === 0 ? 'passed' : 'failed', log: `${output.toString()}\nThe tests ${ending}.\n` };
}
