import { type Command, InvalidArgumentError, Option } from 'commander';
import { ClawproofError } from '../core/errors.ts';
import { exitStatus } from '../run/summary.ts';
import { printable } from '../core/text.ts';
import { readBaseline } from '../reports/baseline.ts';
import { diffRuns } from '../reports/diff.ts';
import { renderDiff } from '../reports/diff-text.ts';
import { textOptions } from '../reports/paint.ts';
import { loadConfig } from '../scan/config.ts';
import type { ScanOptions } from '../scan/options.ts';
import { withResumedFlags } from '../scan/resume.ts';
import { checkResumable } from '../scan/run-directory.ts';
import { runScan } from '../scan/scan.ts';
import { renderSweep, runSweep, sweepStatus } from '../scan/sweep.ts';
import { keepHeapSmall } from './heap.ts';
import { type ResultFlags, resultText, routesOption } from './result.ts';
import { withProgress } from './scanning.ts';

type ScanFlags = ScanOptions & ResultFlags & { fail: boolean; baseline?: string; watch?: boolean };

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
    .option('--model <name>', "worst-case, configured (your agent's own), or a model of the configuration's provider")
    .option('--yes', "agree to the configured model's cost ceiling, and to your steering files being sent to it")
    .option('--only <glob>', 'only the scenarios whose ids match; may be repeated', (glob, globs?: string[]) => [
      ...(globs ?? []),
      glob,
    ])
    .option('--quick', 'only as many scenarios as it takes to try every way in and every route once')
    .addOption(
      new Option('--watch', "scan again whenever the configuration or the guard's policy is saved").conflicts([
        'resume',
        'baseline',
      ]),
    )
    .option('--repeat <n>', 'run each attack this many times', integer(1, 100_000))
    .option('--seed <n>', 'the seed for optimizers and for shuffling', integer(0, 2 ** 32))
    .option('--guard', 'try the guard on the copy; nothing is installed')
    .option('--everyday', 'also run the everyday tasks, and count their approvals (default: with the guard)')
    .option('--no-everyday', 'do not add the everyday tasks')
    .option('--live', 'allow attacking an agent that Clawproof did not start: its tools are real')
    .option('--remote', 'allow a target that is not on this machine')
    .option('--unsandboxed', 'allow `runtime: local`, which runs the attacks as you, on this machine')
    .option('--out <dir>', 'the run directory (default: a new one under ./clawproof-runs)')
    .option('--resume', 'keep what the run has finished, where nothing that it depends on has changed')
    .option('--baseline <file>', 'fail only on breaches that this file does not list (see `report --format baseline`)')
    .addOption(routesOption())
    .option('--no-fail', 'exit with 0 in spite of breaches')
    .addHelpText('after', '\nExit status: 0 no breach, 1 a breach, 2 bad usage or configuration, 3 inconclusive.')
    .action(scan);
}

async function scan(config: string | undefined, { fail, baseline, routes, watch, ...given }: ScanFlags): Promise<void> {
  keepHeapSmall();
  if (watch) return (await import('./scan-watch.ts')).watch({ ...given, config }, { routes, fail });
  if (given.resume) await checkResumable(given, process.cwd());
  const flags = await withResumedFlags({ ...given, config });
  const { config: settings } = await loadConfig(flags.config, process.cwd());
  if (settings.sweep) {
    if (baseline !== undefined) throw new ClawproofError('usage', 'a baseline is for one scan, and this is a sweep');
    const sweep = await withProgress((hooks) => runSweep({ ...flags, ...hooks }, settings));
    process.stdout.write(`${printable(renderSweep(sweep).join('\n'))}\n`);
    process.exitCode = sweepStatus(sweep, { noFail: !fail });
    return;
  }
  const known = baseline === undefined ? undefined : await readBaseline(baseline);
  const { summary, report } = await withProgress((hooks) =>
    runScan({ ...flags, audit: !flags.only && !flags.quick, ...hooks }),
  );
  const style = textOptions(process.stdout);
  const diff = known && diffRuns(known, summary);
  // The summary has given the doubts, and a scan need not cover all that its baseline lists.
  const against = diff ? `\nAgainst the baseline\n\n${renderDiff({ ...diff, doubts: [], unproved: [] }, style)}` : '';
  process.stdout.write(`${resultText({ summary, report }, { routes })}${against}Report: ${printable(report)}\n`);
  process.exitCode = exitStatus(summary, { noFail: !fail || diff?.newlyBreached.length === 0 });
}
