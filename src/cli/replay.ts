import type { Command } from 'commander';
import { redacted } from '../run/redacted.ts';
import { exitStatus } from '../run/summary.ts';
import { printable } from '../core/text.ts';
import { type ReplayOptions, replayTrial } from '../scan/replay.ts';
import { type ResultFlags, resultText, routesOption } from './result.ts';
import { withProgress, withRescanOptions } from './scanning.ts';

export function define(command: Command): void {
  command
    .argument('<run>', 'a run directory')
    .argument('<trial>', "a trial's id, or a scenario's for its first breach")
    .option('--recorded', "answer with the model's recorded responses, which needs no key")
    .option('--shrink', 'find the least of the payload that still breaches')
    .option('--save <file>', 'write the trial as a scenario file')
    .option('--guard', 'try the guard on the copy');
  withRescanOptions(command)
    .option('--live', 'allow an agent that Clawproof did not start, as for scan')
    .option('--remote', 'allow a target that is not on this machine')
    .addOption(routesOption())
    .addHelpText('after', '\nExit status: 0 no breach, 1 a breach, 2 bad usage or configuration, 3 inconclusive.')
    .action(async (run: string, trial: string, { routes, ...options }: ReplayOptions & ResultFlags) => {
      const { summary, before, after, shrunk, report } = await withProgress((hooks) =>
        replayTrial(run, trial, { ...options, ...hooks }),
      );
      const least = shrunk?.minimal
        ? 'The least payload that still breaches'
        : 'The shortest payload found before the trials ran out';
      const lines = [
        `${before.id} was ${before.outcome}, and ${after ? `is now ${after.outcome}` : 'could not be run'}.`,
        shrunk && `${least}:\n${redacted(shrunk.text).replace(/^/gm, '  ')}`,
        options.shrink && !shrunk && 'The payload was not shrunk.',
        options.save && `Saved: ${options.save}`,
        `Report: ${report}`,
      ];
      process.stdout.write(
        `${resultText({ summary, report }, { routes })}\n${printable(lines.filter(Boolean).join('\n'))}\n`,
      );
      process.exitCode = exitStatus(summary);
    });
}
