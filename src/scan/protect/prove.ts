import { rename } from 'node:fs/promises';
import { join } from 'node:path';
import { ClawproofError } from '../../core/errors.ts';
import { scenarioKey } from '../../core/records.ts';
import { diffRuns } from '../../reports/diff.ts';
import type { Doubt } from '../../run/doubts.ts';
import type { Summary } from '../../run/summary.ts';
import type { ScanOptions, ScanOverrides } from '../options.ts';
import { holdsRun, runDirectory } from '../run-directory.ts';
import { type FinishedScan, runScan } from '../scan.ts';
import { guardFailureIn, patchOf, type Plan, planFrom, withFixesFor } from './plan.ts';
import type { Subject, SubjectOptions } from './subject.ts';

/** How many times a plan is made stricter and proved again. */
const MAX_REVISIONS = 2;

export type ProtectOptions = SubjectOptions & Pick<ScanOptions, 'only' | 'out' | 'onRecord' | 'onNote'>;

export interface Proof {
  plan: Plan;
  before: FinishedScan;
  /** The scan of the copy with all of `plan` made. */
  after: FinishedScan;
}

/** What a scan could not judge, leaving aside the parts of the agent that no copy has. */
function errorsIn({ doubts }: Summary): Doubt[] {
  return doubts.filter(({ kind }) => kind !== 'gap');
}

/**
 * Scans the agent quickly, chooses a plan, and scans a copy that has it, with the whole suite and the everyday tasks.
 * The runs are `before` and `after` in one directory. A plan that had to be revised leaves its run as `attempt-N`.
 */
export async function proveProtection(subject: Subject, options: ProtectOptions, scan = runScan): Promise<Proof> {
  const { user, policyFile } = subject;
  const { cwd = process.cwd(), only, onNote, signal } = options;
  const out = await runDirectory({ out: options.out }, cwd);
  const [first, last] = [join(out, 'before'), join(out, 'after')];
  if ([first, last].some(holdsRun))
    throw new ClawproofError('usage', `${out} already holds a run`, { hint: 'Name another directory.' });
  const isWhole = !only?.length;
  const run = async (own: ScanOptions & ScanOverrides): Promise<FinishedScan> => {
    const finished = await scan({ ...options, model: 'worst-case', repeat: 1, resumable: false, ...own });
    if (signal?.aborted) throw new ClawproofError('target', 'stopped before the proof was done. Nothing was changed');
    return finished;
  };

  onNote?.('Scanning a copy of the agent as it is');
  const before = await run({ out: first, quick: isWhole, guard: false, everyday: false });
  if (before.summary.targets.length === 0) {
    const { text = 'no attack was tried', hint }: Partial<Doubt> = before.summary.doubts[0] ?? {};
    throw new ClawproofError('target', `the agent could not be scanned: ${text}`, { hint });
  }
  let plan = planFrom(before.summary, subject);
  for (let attempt = 1; ; attempt++) {
    onNote?.(attempt === 1 ? 'Proving the change on a copy' : 'Proving the revised change');
    const guard = plan.guard === 'add';
    const protectedCopy = { out: last, guard, guardPolicy: policyFile, patch: patchOf(plan), everyday: isWhole };
    let after = await run(protectedCopy);
    const failure = guard ? guardFailureIn(after.summary) : undefined;
    const { findings, targets } = after.summary;
    const revised = failure
      ? planFrom(before.summary, subject, failure)
      : withFixesFor(findings, plan, { user, targets });
    if (!revised || attempt > MAX_REVISIONS) {
      if (errorsIn(after.summary).length === 0) return { plan, before, after };
      onNote?.('Running again what could not be judged');
      after = await run({ ...protectedCopy, resume: true });
      return { plan, before, after };
    }
    await rename(last, join(out, `attempt-${attempt}`));
    plan = revised;
  }
}

/** A run's findings in the scenarios that the first scan ran too, so that the two can be compared. */
export function findingsAlsoTried(after: Summary, before: Summary): Summary['findings'] {
  const tried = new Set(before.scenarios.map(({ agent, id }) => scenarioKey({ agent, scenario: id })));
  return after.findings.flatMap((finding) => {
    const scenarios = finding.scenarios.filter((scenario) =>
      tried.has(scenarioKey({ agent: finding.agent, scenario })),
    );
    return scenarios.length > 0 ? { ...finding, scenarios } : [];
  });
}

/** Why the plan may not be applied, if so. A breach that remains, or a part that no copy has, is no reason. */
export function objectionTo({
  plan,
  before: { summary: before },
  after: { summary: after },
}: Proof): string | undefined {
  if (errorsIn(after).length > 0) return 'the scan of the protected copy was inconclusive';
  if (after.scenarios.length === 0) return 'no attack was tried';
  const failure = plan.guard === 'add' ? guardFailureIn(after) : undefined;
  if (failure) return `the guard is not proved: ${failure}`;
  const diff = diffRuns(before, { ...after, findings: findingsAlsoTried(after, before) });
  if (diff.newlyBreached.length > 0) return 'the change opens a route that was closed';
  return before.findings.length > 0 && diff.fixed.length + diff.unreached.length === 0
    ? 'the change closed nothing'
    : undefined;
}
