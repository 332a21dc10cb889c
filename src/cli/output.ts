import { fstatSync, writeFileSync } from 'node:fs';
import { messageOf } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';

let failure: Error | undefined;

/** Whether `error` is the failure of standard output, which has been reported already. */
export function isOutputFailure(error: unknown): boolean {
  return failure !== undefined && error === failure;
}

function onOutputError(error: NodeJS.ErrnoException): void {
  // A reader such as `head` may leave before the end.
  if (error.code === 'EPIPE' || failure) return;
  failure = error;
  process.stderr.write(`clawproof: cannot write to standard output: ${oneLine(error.message)}\n`);
  // A command sets its own status after it has printed. A breach or a mistake that it found still stands.
  process.on('exit', () => (process.exitCode ||= 3));
}

/** Node writes to a file once, and overlooks a write that a full disk cut short. This goes on until the cause shows. */
function writeWhole(chunk: Buffer, _encoding: string, done: (error?: Error) => void): void {
  try {
    writeFileSync(process.stdout.fd, chunk);
  } catch (error) {
    return done(error as Error);
  }
  done();
}

/** Makes lost output and a crash end in one line and status 3. Node's own status for both is 1, which means a breach. */
export function watchProcess(): void {
  if (fstatSync(process.stdout.fd).isFile()) process.stdout._write = writeWhole;
  process.stdout.on('error', onOutputError);
  // Progress that cannot be shown changes no result.
  process.stderr.on('error', () => {});
  process.on('uncaughtException', (error) => {
    process.stderr.write(`clawproof: ${oneLine(messageOf(error), 1000)}\n`);
    process.exit(3);
  });
}
