import { doubtAbout } from '../check/doubt.ts';
import { runTests } from '../check/spoil.ts';
import type { Workshop } from './workshop.ts';

export interface Validation {
  /** Only `passed` satisfies a gate. `unproven` tests passed, but were not shown to see the change. A fault rejects. */
  tests: 'passed' | 'failed' | 'skipped' | 'unproven';
  /** Why they are `unproven`. */
  doubt?: string | undefined;
  /** The end of the output. */
  log: string;
}

/** Runs the owner's tests on a change. They pass only with exit status 0, and only if they see what was changed. */
export async function validate(workshop: Workshop, tree: string): Promise<Validation> {
  const { test } = workshop.policy;
  if (!test) return { tests: 'skipped', log: 'The project has no test command, or does not grant "test".\n' };
  const { status, log } = await runTests(workshop, { test, tree });
  if (status !== 0) return { tests: 'failed', log };
  const doubt = await doubtAbout(workshop, { check: workshop.check, test, tree });
  return { tests: doubt ? 'unproven' : 'passed', doubt, log };
}
