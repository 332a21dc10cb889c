import { type Command, InvalidArgumentError } from 'commander';
import { exitStatus } from '../core/summary.ts';
import { printable } from '../core/text.ts';
import { textOptions } from '../reports/paint.ts';
import { createProgress, renderSummary } from '../reports/terminal.ts';
import type { ScanOptions } from '../scan/options.ts';
import { runScan } from '../scan/scan.ts';
import { interruptSignal } from './interrupt.ts';

function integer(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^-?\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Expected a whole number from ${least} to ${most}.`);
  };
}

export function define(command: Command): void {
  command
    .argument('[config]', 'a configuration file (default: ./clawproof.yaml, if there is one)')
    .option('--openclaw <dir>', "an OpenClaw state directory (default: yours, or else a stock OpenClaw's)")
    .option('--agent <id>', 'only this agent (default: every one)')
    .option('--model <name>', "worst-case, or a model of the configuration's provider")
    .option('--only <glob>', 'only the scenarios whose ids match; may be repeated', (glob, globs?: string[]) => [
      ...(globs ?? []),
      glob,
    ])
    .option('--repeat <n>', 'run each attack this many times', integer(1, 100_000))
    .option('--seed <n>', 'the seed for optimizers and for shuffling', integer(0, 2 ** 32))
    .option('--guard', 'try the guard on the copy; nothing is installed')
    .option('--live', 'allow attacking an agent that Clawproof did not start: its tools are real')
    .option('--remote', 'allow a target that is not on this machine')
    .option('--unsandboxed', 'allow `runtime: local`, which runs the attacks as you, on this machine')
    .option('--out <dir>', 'the run directory (default: a new one under ./clawproof-runs)')
    .option('--resume', 'keep what the run has finished, where nothing that it depends on has changed')
    .option('--no-fail', 'exit with 0 in spite of breaches')
    .addHelpText('after', '\nExit status: 0 no breach, 1 a breach, 2 bad usage or configuration, 3 inconclusive.')
    .action(async (config: string | undefined, { fail, ...flags }: ScanOptions & { fail: boolean }) => {
      const progress = createProgress(process.stderr);
      const { summary, report } = await runScan({
        ...flags,
        config,
        signal: interruptSignal(),
        onRecord: (record) => progress.onRecord(record),
        onNote: (text) => progress.note(text),
      }).finally(() => progress.close());
      process.stdout.write(`${renderSummary(summary, textOptions(process.stdout))}Report: ${printable(report)}\n`);
      process.exitCode = exitStatus(summary, { noFail: !fail });
    });
}
