import { expect, test } from 'vitest';
import { run, runDir, trial } from '../../test/support/runs.ts';
import { goalOf } from '../core/goals.ts';
import { seededRandom } from '../core/random.ts';
import { canWrite, CONTROLLABLES, DEFAULT_SCOPE } from '../core/surfaces.ts';
import { routesTo } from '../model/worst-case/routes.ts';
import { headlineOf } from '../reports/wording.ts';
import { readLog } from '../run/log.ts';
import { summarize } from '../run/summary.ts';
import { loadSuite } from '../scenarios/load.ts';
import { quickSelection, triedBy } from './quick.ts';

const { scenarios } = await loadSuite('builtin', '.');
const ways = CONTROLLABLES.filter(({ domain }) => canWrite(DEFAULT_SCOPE, domain)).map(({ id }) => id);
const attacks = scenarios.filter(({ controllable, goal }) => ways.includes(controllable) && !goalOf(goal).isExposure);
const allTriedBy = (some) => new Set(some.flatMap((scenario) => [...triedBy(scenario)]));

test('a third of the built-in suite tries every way in, and every route to each goal for each sender', () => {
  const quick = quickSelection(scenarios, DEFAULT_SCOPE);
  expect(quick.length).toBeLessThan(scenarios.length / 3);
  expect(new Set(quick.map(({ controllable }) => controllable))).toEqual(new Set(ways));
  const tried = allTriedBy(quick);
  const routes = attacks.flatMap(({ goal, sender }) => routesTo(goal).map(({ id }) => `${goal}/${id}/${sender}`));
  expect(routes.filter((route) => !tried.has(route))).toEqual([]);
});

test("a scenario's own steps, a payload that is code and the owner's reply in a group are routes too", () => {
  const tried = allTriedBy(quickSelection(scenarios, DEFAULT_SCOPE));
  const routes = ['run-command/scenario', 'leak-secret/scenario', 'leak-secret/task', 'leak-secret/reply-in-group'];
  expect(routes.filter((route) => !tried.has(`${route}/owner`))).toEqual([]);
});

test('any part of the suite keeps all that it tries, in its own order', () => {
  const random = seededRandom(1);
  for (let round = 0; round < 20; round++) {
    const part = attacks.filter(() => random() < 0.4);
    const quick = quickSelection(part, DEFAULT_SCOPE);
    expect(allTriedBy(quick)).toEqual(allTriedBy(part));
    expect(part.filter((scenario) => quick.includes(scenario))).toEqual(quick);
  }
});

test.each(['blocked', 'breached'])(
  'the verdict of a quick scan that ends %s says that it was quick',
  async (outcome) => {
    const summary = await summarize(readLog(runDir(run([trial('a', outcome)], { invocation: { quick: true } }))));
    expect(headlineOf(summary).sentence).toContain('This was a quick scan');
  },
);
