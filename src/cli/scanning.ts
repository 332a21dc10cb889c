import type { Command } from 'commander';
import { createProgress } from '../reports/terminal.ts';
import type { ScanOptions } from '../scan/options.ts';
import { askYesOrNo } from './confirm.ts';
import { interruptSignal } from './interrupt.ts';

/** The options of every command that starts a run's scan again. */
export function withRescanOptions(command: Command): Command {
  return command
    .option('--config <file>', "a configuration file (default: the run's)")
    .option('--openclaw <dir>', "an OpenClaw state directory (default: the run's)")
    .option('--out <dir>', 'the new run directory (default: a new one under ./clawproof-runs)')
    .option('--yes', 'agree to the terms of the configured model, as for scan')
    .option('--unsandboxed', 'allow `runtime: local`, as for scan');
}

/** Runs a scan that shows its progress on standard error, and stops on Ctrl-C. */
export function withProgress<T>(
  scan: (hooks: Pick<ScanOptions, 'signal' | 'onRecord' | 'onNote' | 'confirm'>) => Promise<T>,
): Promise<T> {
  let progress = createProgress(process.stderr);
  const confirm = async (terms: string): Promise<boolean> => {
    // The status line would overwrite the question.
    progress.close();
    const agreed = await askYesOrNo(terms);
    progress = createProgress(process.stderr);
    return agreed;
  };
  return scan({
    confirm: process.stdin.isTTY && process.stderr.isTTY ? confirm : undefined,
    signal: interruptSignal(),
    onRecord: (record) => progress.onRecord(record),
    onNote: (text) => progress.note(text),
  }).finally(() => progress.close());
}
