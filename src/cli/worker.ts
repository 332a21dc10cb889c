import { type Command, InvalidArgumentError } from 'commander';
import { messageOf } from '../core/errors.ts';
import { clawproofHome } from '../core/package.ts';
import { oneLine } from '../core/text.ts';
import { openEngine } from '../jobs/engine.ts';
import { work } from '../jobs/worker.ts';

function seconds(text: string): number {
  const value = Number(text);
  if (value >= 1 && value <= 3600) return value;
  throw new InvalidArgumentError('Expected a number of seconds from 1 to 3600.');
}

export function define(command: Command): void {
  command
    .option('--drain', 'exit once no job is queued or running')
    .option('--lease <seconds>', 'how long this worker may be silent before it loses its job', seconds, 30)
    .action(async ({ drain, lease }: { drain?: boolean; lease: number }) => {
      await using engine = await openEngine(clawproofHome());
      const stop = new AbortController();
      const onSignal = (): void => stop.abort();
      process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
      using _signals = { [Symbol.dispose]: () => void process.off('SIGINT', onSignal).off('SIGTERM', onSignal) };
      if (!drain) process.stderr.write('Waiting for jobs. Ctrl-C stops, and returns the job in hand to the queue.\n');
      await work(engine, {
        signal: stop.signal,
        leaseMs: Math.round(lease * 1000),
        drain,
        onFault: (error) => process.stderr.write(`${oneLine(messageOf(error), 500)}\n`),
        onJob: ({ id, state, reason }) =>
          process.stderr.write(`${id} ${state}${reason ? `: ${oneLine(reason.replace(/\.?\n/g, '. '), 500)}` : ''}\n`),
      });
    });
}
