import { expect, test } from 'vitest';
import { run, skip, trial } from '../../test/support/runs.ts';
import { summarize } from '../run/summary.ts';
import { diffRuns } from '../reports/diff.ts';
import { fixStatus } from './fix.ts';

test.each([
  ['closed', trial('a', 'blocked'), 0],
  ['still open', trial('a', 'breached'), 1],
  ['not tried again', skip('a'), 3],
])('the status of a fix whose finding is %s', async (_name, record, status) => {
  const before = await summarize(run([trial('a', 'breached')]));
  const summary = await summarize(run([record, trial('z', 'blocked')]));
  expect(fixStatus({ summary, diff: diffRuns(before, summary) })).toBe(status);
});
