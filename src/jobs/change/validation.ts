import { isCode, isSupport, packageOf, someOf } from '../check/files.ts';
import { FAIL_ON_ANY_EDIT, runTests, type Test, testsLoad } from '../check/spoil.ts';
import { changesBetween } from '../git/inventory.ts';
import { matcher } from './scope.ts';
import type { Workshop } from './workshop.ts';

export interface Validation {
  /** Only `passed` satisfies a gate. `unproven` tests passed, but were not shown to see the change. A fault rejects. */
  tests: 'passed' | 'failed' | 'skipped' | 'unproven';
  /** Why they are `unproven`. */
  doubt?: string | undefined;
  /** The end of the output. */
  log: string;
}

/**
 * Why passing tests say nothing about a change, if that is so. Each changed file of code is spoiled on its own, since
 * the tests may take one file from the checkout and the next from elsewhere. A follow-up answers for its forerunners.
 */
async function doubtAbout(workshop: Workshop, test: Test, tree: string): Promise<string | undefined> {
  const { integration, policy, check } = workshop;
  const before = await integration.inventory(policy.follows?.start ?? integration.base);
  const changes = changesBetween(before, await integration.inventory(tree));
  const isManifest = matcher(policy.setup?.files ?? []);
  const code = changes
    .filter(({ path, after }) => after?.size && after.kind !== 'link' && isCode(path) && !isManifest(path))
    .map(({ path }) => path);

  // Where the base's tests were blind, only source that they now load shows that this has been mended.
  const mended = new Set(code.filter((path) => !isSupport(path)).map((path) => packageOf(path, before)));
  const blindTo = (name: string): boolean => check.seen.length === 0 || check.unseen.includes(name);
  const touched = changes.map(({ path }) => packageOf(path, before));
  const staysBlind = check.seen.length === 0 ? mended.size === 0 : touched.some((it) => blindTo(it) && !mended.has(it));
  if (check.verdict === 'blind' && staysBlind) return check.reason;

  for (const path of code) {
    const sight = await testsLoad(workshop, { test, tree, paths: [path] });
    if (sight === 'loaded') continue;
    if (sight === 'unknown') return FAIL_ON_ANY_EDIT;
    if (check.verdict === 'blind' && blindTo(packageOf(path, before))) return check.reason;
    const copies = check.copies.length > 0 ? `; ${someOf(check.copies)}` : '';
    return `the tests still pass with ${path} spoiled, so they do not load it${copies}`;
  }
  return undefined;
}

/** Runs the owner's tests on a change. They pass only with exit status 0, and only if they see what was changed. */
export async function validate(workshop: Workshop, tree: string): Promise<Validation> {
  const { test } = workshop.policy;
  if (!test) return { tests: 'skipped', log: 'The project has no test command, or does not grant "test".\n' };
  const { status, log } = await runTests(workshop, { test, tree });
  if (status !== 0) return { tests: 'failed', log };
  const doubt = await doubtAbout(workshop, test, tree);
  return { tests: doubt ? 'unproven' : 'passed', doubt, log };
}
