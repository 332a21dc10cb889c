import { stat } from 'node:fs/promises';
import type { Command } from 'commander';
import { redacted } from '../run/redacted.ts';
import { jsonText } from '../run/result.ts';
import { readLog } from '../run/log.ts';
import { summarize } from '../run/summary.ts';
import { readBaseline } from '../reports/baseline.ts';
import { diffRuns } from '../reports/diff.ts';
import { renderDiff } from '../reports/diff-text.ts';
import { textOptions } from '../reports/paint.ts';

export function define(command: Command): void {
  command
    .argument('<before>', 'the earlier run directory, or a baseline file')
    .argument('<after>', 'the later run directory')
    .option('--json', 'print the comparison as JSON')
    .addHelpText(
      'after',
      '\nExit status: 1 a new breach; 3 the later run is inconclusive or leaves a finding unproved; else 0.',
    )
    .action(async (before: string, after: string, options: { json?: boolean }) => {
      const isFile = (await stat(before).catch(() => undefined))?.isFile();
      const earlier = await (isFile ? readBaseline(before) : summarize(readLog(before)));
      const diff = diffRuns(earlier, await summarize(readLog(after)));
      process.stdout.write(
        options.json ? `${jsonText(redacted(diff), 2)}\n` : renderDiff(diff, textOptions(process.stdout)),
      );
      process.exitCode = diff.status;
    });
}
