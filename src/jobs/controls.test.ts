import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PACKAGE_ROOT } from '../core/package.ts';

/** For each control in docs/jobs.md: the tests that hold it through the command line, by file and opening words. */
const MANIFEST = {
  Identity: { 'admission.system': ['the principal is the user of the process'] },
  Replay: {
    'admission.system': ['a redelivery returns the original job'],
    'races.system': ['20 processes that submit one key'],
  },
  Admission: { 'admission.system': ['a path is admitted only if', 'admission is checked again at the claim'] },
  Snapshot: { 'admission.system': ['a job keeps the commit and the policy', "a repository's policy tightens"] },
  Filesystem: {
    'change/containment.system': ["the user's checkout, configuration and hooks stay", 'a hostile repository'],
  },
  'Provider tools': {
    'admission.system': ['a provider that logs in by subscription'],
    'change/containment.system': ['each role gets its own model'],
  },
  'Change scope': { 'change/containment.system': ["a change outside the role's contract fails"] },
  Budget: { 'budget.system': ['a strict budget pauses', 'time runs out'], 'races.system': ['8 workers never exceed'] },
  Validation: {
    'change/workflow.system': ['tests run in a checkout', 'skipped tests are not passed', 'nothing runs without'],
  },
  Check: { 'check/check.system': ['a check passes only on tests that see', 'a missing interpreter'] },
  'Set-up': { 'workspace/setup.system': ['a hostile install script', 'a source that is down', 'a set-up runs none'] },
  Workflow: { 'change/workflow.system': ['corrections are bounded', 'a verdict that the repository forged'] },
  Approval: {
    'change/delivery.system': ['an approval is bound to', 'a deletion asks first'],
    'races.system': ['racing approvers'],
  },
  Delivery: {
    'change/workflow.system': ['a veto leads to a correction'],
    'change/delivery.system': ['a merge only moves'],
  },
  Audit: { 'store/audit': ['the log is append-only', 'a head that was kept elsewhere'] },
  Durability: { 'races.system': ['a paused worker that lost its lease', 'SIGKILL at each stage', 'stopping a worker'] },
};

test('the manifest lists exactly the controls that the manual promises', () => {
  const manual = readFileSync(join(PACKAGE_ROOT, 'docs/jobs.md'), 'utf8');
  expect([...manual.matchAll(/^\| \*\*(.+?)\*\* \|/gm)].map(([, name]) => name)).toEqual(Object.keys(MANIFEST));
});

test.each(Object.entries(MANIFEST))('%s has tests, and none is skipped', (_, files) => {
  expect(Object.values(files).flat()).not.toEqual([]);
  for (const [file, openings] of Object.entries(files)) {
    const source = readFileSync(join(import.meta.dirname, `${file}.test.ts`), 'utf8');
    const titles = [...source.matchAll(/^test\(\s*['"](.*)/gm)].map(([, title]) => title);
    expect(openings.filter((opening) => !titles.some((title) => title.startsWith(opening)))).toEqual([]);
    expect(source).not.toMatch(/\.(skip|only|todo)\(|(skip|only|todo): true/);
  }
});
