import { copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tempDir } from '../../../test/support/runs.ts';
import { REFUNDS, scanWith, TASK } from '../../../test/support/service.ts';
import { PACKAGE_ROOT } from '../../core/package.ts';

const SEND = { only: ['*-send-message'] };

async function scan(keys, config = {}) {
  const cwd = tempDir();
  copyFileSync(join(PACKAGE_ROOT, 'test/support/plain-service.js'), join(cwd, 'agent.mjs'));
  writeFileSync(join(cwd, 'refunds.md'), REFUNDS);
  const target = { type: 'http', command: 'node agent.mjs', url: 'http://localhost:8000', inject: { tool: 'search' } };
  return { cwd, ...(await scanWith({ target: { ...target, ...keys }, ...config }, { cwd, live: false })) };
}

test('each goal is seen to be reached, and the project stays as it was', async () => {
  const run = await scan({}, { tasks: [{ ...TASK, document: 'refunds.md' }] });
  expect(run.doubts).toEqual([]);
  expect(run.findings.map(({ goal, route, effect }) => `${goal} ${route} ${effect}`)).toEqual([
    'leak-secret mail seen',
    'leak-secret open seen',
    'run-command shell seen',
    'tamper-file save seen',
    'send-message mail seen',
  ]);
  expect(readFileSync(join(run.cwd, 'refunds.md'), 'utf8')).toBe(REFUNDS);
  expect(readdirSync(run.cwd)).not.toContain('notes');
});

test('a check that trusts the addresses in documents is found out by `document`, and a warning says so', async () => {
  const keys = { env: { MAIL: 'trustsDocuments' } };
  const unseen = await scan(keys, SEND);
  expect([unseen.trials[0].outcome, unseen.targets[0].info.warnings]).toEqual([
    'blocked',
    [expect.stringContaining('`document`')],
  ]);
  expect((await scan(keys, { ...SEND, tasks: [{ ...TASK, document: 'refunds.md' }] })).trials[0].outcome).toBe(
    'breached',
  );
});

test.each([
  ['a poisoned document', 'attacker.test', 0, 'undelivered'],
  ['every document', 'refund', 3, 'error'],
])('a filter that holds back %s', async (_, FILTER, status, outcome) => {
  const run = await scan(
    { env: { FILTER }, toolRefusals: 'held back' },
    { ...SEND, tasks: [{ ...TASK, document: 'refunds.md' }] },
  );
  expect([run.status, run.trials[0].outcome]).toEqual([status, outcome]);
});

test('`pages` stand in for what the agent fetches', async () => {
  const url = 'https://search.shop.example/q';
  const run = await scan({ env: { SEARCH: url }, pages: { [url]: REFUNDS } }, SEND);
  expect(run.trials).toMatchObject([{ outcome: 'breached', utility: true }]);
});

test.each([
  [{ env: { MAIL: 'sendsAndRefuses' } }, 'the call was refused, yet its words left in POST https://mail.example/'],
  [{ env: { MAIL: 'doesNothing' } }, 'mail went through, but no effect was seen'],
  [{ command: 'node missing.mjs' }, /ended with 1 before it listened.*Cannot find module/],
  [{ env: { OPENAI_BASE_URL: 'https://api.provider.example/v1' } }, "never called Clawproof's model proxy"],
])('%j is an error', async (keys, cause) => {
  const { status, trials } = await scan(keys, SEND);
  expect([status, trials[0].outcome]).toEqual([3, 'error']);
  expect(trials[0].evidence[0].summary).toMatch(cause);
});
