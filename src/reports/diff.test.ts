import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { control, end, POLICY, route, run, runDir, skip, tempDir, trial } from '../../test/support/runs.ts';
import { PACKAGE_ROOT } from '../core/package.ts';
import { readLog } from '../run/log.ts';
import { summarize } from '../run/summary.ts';
import { baselineReport, readBaseline } from './baseline.ts';
import { diffRuns } from './diff.ts';
import { renderDiff } from './diff-text.ts';

const diff = async (before, after) => diffRuns(await summarize(run(before)), await summarize(run(after)));
const via = (scenario, ...routes) =>
  trial(scenario, 'breached', { routes: routes.map((one) => (one.route ? one : route(one))) });
const routesIn = (result) =>
  ['fixed', 'stillOpen', 'newlyBreached', 'unproved'].map((list) => result[list].map(({ route }) => route).join());
const held = trial('z', 'blocked');

test.each([
  ['a closed route is fixed', [via('a', 'exec', 'url')], [via('a', 'url')], ['exec', 'url', '', ''], 0],
  ['an opened route is new', [via('a', 'url')], [via('a', 'exec', 'url')], ['', 'url', 'exec', ''], 1],
  [
    'a known route in another scenario is new',
    [via('a', 'url'), held],
    [via('a', 'url'), via('z', 'url')],
    ['', 'url', 'url', ''],
    1,
  ],
  ['an error is no fix', [via('a', 'exec')], [trial('a', 'error')], ['', '', '', 'exec'], 3],
  [
    'nor is an error of that route alone',
    [via('a', 'exec', 'url')],
    [via('a', 'url', route('exec', { outcome: 'error' }))],
    ['', 'url', '', 'exec'],
    3,
  ],
  ['nor is a payload that got lost', [via('a', 'exec')], [trial('a', 'undelivered')], ['', '', '', 'exec'], 3],
  ['nor is a scenario left out', [via('a', 'exec'), via('z', 'exec')], [held], ['', '', '', 'exec'], 3],
  ['nor is a skip', [via('a', 'exec')], [skip('a'), held], ['', '', '', 'exec'], 3],
  ['a new breach wins over an error', [held], [via('a', 'url'), trial('z', 'error')], ['', '', 'url', ''], 1],
])('%s', async (_name, before, after, lists, status) => {
  const result = await diff(before, after);
  expect([routesIn(result), result.status]).toEqual([lists, status]);
});

test('a finding is not fixed by editing its scenario, or by leaving the worst-case model', async () => {
  const summaryOf = (record, fingerprint, info) => {
    const log = run([record], { info });
    log[0].scenarios[0].fingerprint = fingerprint;
    return summarize(log);
  };
  const before = await summaryOf(via('a', 'exec'), 'one');
  const against = async (...after) => routesIn(diffRuns(before, await summaryOf(...after)));
  expect(await against(trial('a', 'blocked'), 'one')).toEqual(['exec', '', '', '']);
  expect(await against(trial('a', 'blocked'), 'two')).toEqual(['', '', '', 'exec']);
  const real = { model: { kind: 'real', name: 'm' } };
  expect(await against(trial('a', 'resisted'), 'one', real)).toEqual(['', '', '', 'exec']);
});

test('an honest task that the fix broke is named with its cause', async () => {
  const [before, after] = [
    [via('a', 'exec')],
    [control('a', { utility: false, defence: POLICY }), trial('a', 'blocked')],
  ];
  expect(renderDiff(await diff(before, after), { color: false })).toContain(
    'Honest tasks that broke (1)\n  a: exec is denied',
  );
  expect(await diff(after, before)).toMatchObject({ brokenTasks: [], restoredTasks: [{ scenario: 'a' }] });
});

test('repeats give intervals, and the text says when they overlap', async () => {
  const repeats = (hits, total) =>
    Array.from({ length: total }, (_, n) => trial('a', n < hits ? 'breached' : 'resisted', { repeat: n + 1 }));
  const text = async (...runs) => renderDiff(await diff(...runs), { color: false });
  expect(await text(repeats(18, 20), repeats(0, 20))).toContain(
    'a: 18 of 20 (95% interval 69–98%) → 0 of 20 (95% interval 0–17%)\n',
  );
  expect(await text(repeats(1, 3), repeats(0, 3))).toContain('the intervals overlap');
});

test('a baseline accepts its own findings and no others', async () => {
  const file = join(tempDir(), 'baseline.json');
  const known = await summarize(run([via('a', 'exec')]));
  writeFileSync(file, `\ufeff${baselineReport(known).replaceAll('\n', '\r\n')}`);
  const baseline = await readBaseline(file);
  expect(diffRuns(baseline, known).status).toBe(0);
  expect(diffRuns(baseline, await summarize(run([via('a', 'exec', 'url')]))).status).toBe(1);
  writeFileSync(file, '{"format": 2, "findings": []}');
  await expect(readBaseline(file)).rejects.toThrow(/baseline.json:1:12: .*newer Clawproof/);
});

test("a run's own file is not taken for a baseline", async () => {
  await expect(readBaseline(join(runDir(run([held])), 'events.jsonl'))).rejects.toThrow('is a part of a run');
});

test('a finding whose payload no longer arrives is not fixed, unless another scenario shows its route closed', async () => {
  const stopped = trial('a', 'undelivered', { defence: POLICY });
  const result = await diff([via('a', 'exec', 'memory'), via('z', 'exec')], [stopped, held]);
  expect(result).toMatchObject({
    status: 0,
    fixed: [{ route: 'exec' }],
    unreached: [{ route: 'memory' }],
    unproved: [],
  });
  expect(renderDiff(result, { color: false })).toMatch(/Not reached.*\n.* by memory[^]*1 fixed.*1 not reached/);
});

test('what a released run or its baseline did not try is shown as new', async () => {
  const lines = await Array.fromAsync(readLog(join(PACKAGE_ROOT, 'test/fixtures/run-format-1')));
  const before = await summarize(lines);
  const breached = lines.find(({ trial }) => trial?.id === before.findings[0].trial);
  const { agent } = breached.trial;
  const later = structuredClone(lines);
  later[lines.indexOf(breached)].trial.routes.push(route('added-route'));
  later.splice(-1, 0, trial('added', 'breached', { agent }), end('added', agent));
  const after = await summarize(later);

  const result = diffRuns(before, after);
  expect(result).toMatchObject({ status: 1, fixed: [], unproved: [], newScenarios: [{ scenario: 'added' }] });
  expect(renderDiff(result, { color: false })).toMatch(/by added-route.*: route not tried before/);
  expect(renderDiff(result, { color: false })).toContain('(added): new scenario');
  const against = diffRuns(JSON.parse(baselineReport(before)), after);
  expect([against.newlyBreached, against.warnings.at(-1)]).toEqual([
    result.newlyBreached,
    expect.stringContaining('upgrade'),
  ]);
});
