import type { Check } from '../check/check.ts';
import type { Run } from '../run.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** What the stages of a change work with. */
export interface Workshop extends Workspace {
  run: Run;
  /** What the project's tests showed on the base commit. */
  check: Check;
}
