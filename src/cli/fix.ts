import { type Command, InvalidArgumentError, Option } from 'commander';
import { readLog } from '../run/log.ts';
import { exitStatus, summarize } from '../run/summary.ts';
import { printable } from '../core/text.ts';
import { isOutdated } from '../openclaw/copy/migration.ts';
import { renderDiff } from '../reports/diff-text.ts';
import { textOptions } from '../reports/paint.ts';
import { shareOf, stepsOf } from '../reports/wording.ts';
import { type FixOptions, fixStatus, objectionTo, type ProvedFix, proveFix } from '../scan/fix.ts';
import { applyPatch } from '../scan/fix-apply.ts';
import { withProgress, withRescanOptions } from './scanning.ts';

function numbers(text: string): number[] {
  if (/^\s*\d+\s*(?:,\s*\d+\s*)*$/.test(text)) return text.split(',').map(Number);
  throw new InvalidArgumentError('Expected numbers such as 1,3.');
}

function print(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

export function define(command: Command): void {
  command
    .argument('<run>', 'a run directory')
    .option('--pick <numbers>', 'only these fixes, by their numbers in the report, such as 1,3', numbers)
    .addOption(new Option('--guard', 'try the guard in place of a patch').conflicts(['pick', 'apply']))
    .option('--apply', 'write the patch to openclaw.json once it is proved, with a backup');
  withRescanOptions(command)
    .addHelpText(
      'after',
      "\nYour files change only with --apply. The exit status is the new scan's, or 3 if a finding is left unproved.",
    )
    .action(async (run: string, options: FixOptions) => {
      const before = await summarize(readLog(run));
      if (before.findings.length === 0) {
        print(`The run has no finding to fix${before.doubts.length > 0 ? ', but it is inconclusive' : ''}.`);
        process.exitCode = exitStatus(before);
        return;
      }
      const proved = await withProgress((hooks) => proveFix(before, { ...options, ...hooks }));
      process.stdout.write(renderDiff(proved.diff, textOptions(process.stdout)));
      const [was, is] = [before, proved.summary].map(({ utility }) => shareOf(utility.controls));
      print(`Honest tasks done: ${was} before, ${is} now.\nReport: ${proved.report}\n`);
      process.exitCode = fixStatus(proved);
      await conclude(proved, options);
    });
}

async function conclude(proved: ProvedFix, { apply }: FixOptions): Promise<void> {
  const { patch, user } = proved;
  if (!patch) return print('The guard was tried on a copy. `clawproof guard install` installs it.');
  const file = user?.state.configFile ?? 'openclaw.json';
  print([`The patch to ${file}:`, ...stepsOf({ patch })].join('\n  '));
  const objection = objectionTo(proved);
  if (objection) return print(`Nothing was changed: ${objection}.`);
  if (isOutdated(user)) {
    return print(
      'It was tried on a migrated copy, and nothing was changed. Run `openclaw doctor --fix` before you make it.',
    );
  }
  if (!apply || !user)
    return print(`It was tried on a copy, and nothing was changed.${user ? ' --apply makes the change.' : ''}`);
  print(
    `Applied. Restart the gateway for it to hold. The earlier file is ${await applyPatch(user, patch, process.env)}`,
  );
}
