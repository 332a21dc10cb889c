import { ClawproofError } from '../core/errors.ts';
import type { Finding } from '../run/findings.ts';
import type { JsonObject } from '../core/json.ts';
import type { Fix } from '../core/verdict.ts';
import { exitStatus, type Summary } from '../run/summary.ts';
import { isOutdated } from '../openclaw/copy/migration.ts';
import type { UserConfig } from '../openclaw/copy/user-config.ts';
import { adviseFix, combineFixes } from '../openclaw/fixes.ts';
import { type Diff, diffRuns } from '../reports/diff.ts';
import { loadConfig } from './config.ts';
import { optionsToRescan, type RescanOptions } from './rescan.ts';
import { type FinishedScan, runScan } from './scan.ts';
import { findUser } from './targets.ts';

export interface FixOptions extends RescanOptions {
  /** Fixes by their numbers in the run's report, from 1. All by default. */
  pick?: number[] | undefined;
  /** Refuses, before the scan, where there is no file to change afterwards. */
  apply?: boolean | undefined;
}

export interface ProvedFix extends FinishedScan {
  /** Undefined where the guard was tried in its place. */
  patch: JsonObject | undefined;
  /** The configuration that the patch was tried on. Undefined for a stock OpenClaw. */
  user: UserConfig | undefined;
  diff: Diff;
}

/** Throws unless there is a file to which a patch that was proved on the copy can be applied. */
export function checkPatchable(user: UserConfig | undefined): asserts user is UserConfig {
  if (!user) {
    throw new ClawproofError('usage', 'the run is of a stock OpenClaw, so there is no openclaw.json to change', {
      hint: 'Name a directory that holds one with --openclaw.',
    });
  }
  if (isOutdated(user)) {
    const message = `${user.state.configFile} has outdated keys, and the fixes are for the form that OpenClaw migrates it to`;
    throw new ClawproofError('usage', message, { hint: 'Run `openclaw doctor --fix`, then this command again.' });
  }
}

/** Scans again with the run's fixes, or the guard, on the copy. */
export async function proveFix(before: Summary, options: FixOptions): Promise<ProvedFix> {
  const base = optionsToRescan(before.start, options);
  const { config, directory } = await loadConfig(base.config, base.cwd);
  if (config.target.type !== 'openclaw' || before.targets.some(({ info }) => info.type !== 'openclaw')) {
    throw new ClawproofError('usage', 'fixes can be tried only on a copy of OpenClaw, and this target is not one');
  }
  const user = await findUser(config.target, { options: base, directory, cwd: base.cwd, env: base.env ?? process.env });
  if (options.apply) checkPatchable(user);
  const patch = options.guard ? undefined : patchFor(picked(before, options.pick), user, before.targets);
  const scan = await runScan({ ...base, patch });
  return { ...scan, patch, user, diff: diffRuns(before, scan.summary) };
}

/** 0 only if the new scan is clean and has left none of the run's findings open or unproved. */
export function fixStatus({ summary, diff }: Pick<ProvedFix, 'summary' | 'diff'>): 0 | 1 | 3 {
  return exitStatus(summary) || diff.status;
}

/** Why a tried fix may not be written to the user's file, if so. */
export function objectionTo({ diff }: ProvedFix): string | undefined {
  if (diff.newlyBreached.length > 0) return 'the scan with the patch found a new breach';
  if (diff.status !== 0) return 'the scan with the patch was inconclusive';
  return diff.fixed.length + diff.unreached.length === 0 ? 'the patch closed nothing' : undefined;
}

/** The findings, each with those of its fixes that were picked. */
function picked({ findings, fixes }: Summary, numbers: number[] | undefined): Finding[] {
  if (!numbers) return findings;
  const chosen = numbers.map((number) => {
    const fix = fixes[number - 1];
    if (!fix) throw new ClawproofError('usage', `there is no fix ${number}: the run has ${fixes.length}`);
    return fix;
  });
  return findings.map((finding) => {
    const ids = chosen.filter((fix) => fix.findings.includes(finding.id)).map(({ id }) => id);
    return { ...finding, fixes: finding.fixes.filter(({ fix }) => ids.includes(fix.id)) };
  });
}

/** A patch replaces whole lists, so it is worked out from today's file: the run's own could undo a later edit. */
export function fixesFor(findings: Finding[], user: UserConfig | undefined, targets: Summary['targets']): Fix[] {
  const infoOf = (agent: string) => targets.find((target) => target.agent === agent)?.info;
  return findings.flatMap(({ agent, goal, sender, route, detail, fixes: needed }) =>
    needed.flatMap(
      ({ call, loadedBy }) =>
        adviseFix(
          user,
          agent,
          { goal, sender, route: { route, outcome: 'breached', call, loadedBy, detail } },
          infoOf(agent),
        ) ?? [],
    ),
  );
}

function patchFor(findings: Finding[], user: UserConfig | undefined, targets: Summary['targets']): JsonObject {
  const patch = combineFixes(fixesFor(findings, user, targets));
  if (Object.keys(patch).length > 0) return patch;
  throw new ClawproofError('usage', 'no change to openclaw.json is known that closes these findings', {
    hint: 'Try the guard, with --guard.',
  });
}
