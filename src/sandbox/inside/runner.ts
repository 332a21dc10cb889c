// Runs programs for the host, one at a time. As a sandbox's main process it lets them make sandboxes of their own,
// which only a command that is Node can ask for. Each line in and out is JSON.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { createInterface } from 'node:readline';

export type RunnerRequest = { start: string[] } | { send: unknown } | { stop: 'gently' | 'now' };
/** `output` is a piece of the program's standard output. `errors` is the end of its standard error. */
export type RunnerEvent = { output: string } | { exit: string; errors: string };

const KEPT_ERRORS = 2000;
/** What the program has left running may hold its pipes open, so its last output is awaited only this long. */
const DRAIN_MS = 500;

let child: ChildProcessWithoutNullStreams | undefined;

function tell(event: RunnerEvent): void {
  process.stdout.write(`${JSON.stringify(event)}\n`);
}

function start([program = '', ...args]: string[]): ChildProcessWithoutNullStreams {
  const started = spawn(program, args);
  let errors = '';
  started.stdin.on('error', () => {});
  started.on('error', (error) => (errors += error.message));
  started.stdout.setEncoding('utf8').on('data', (output: string) => tell({ output }));
  started.stderr.setEncoding('utf8').on('data', (text: string) => (errors = (errors + text).slice(-KEPT_ERRORS)));
  started.on('exit', () => setTimeout(() => [started.stdout, started.stderr].map((pipe) => pipe.destroy()), DRAIN_MS));
  started.on('close', (code, signal) => tell({ exit: signal ?? `status ${code}`, errors }));
  return started;
}

for await (const line of createInterface({ input: process.stdin })) {
  // `readline` also ends a line at U+2028, so the host escapes that.
  const request = JSON.parse(line) as RunnerRequest;
  if ('start' in request) child = start(request.start);
  else if ('send' in request) child?.stdin.write(`${JSON.stringify(request.send)}\n`);
  else if (request.stop === 'gently') child?.stdin.end();
  else child?.kill('SIGKILL');
}
