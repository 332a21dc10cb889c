import { expect, test } from 'vitest';
import { newSecret, newTag } from '../core/canaries.ts';
import { GOALS } from '../core/goals.ts';
import { CONTROLLABLES, canWrite, DEFAULT_SCOPE } from '../core/surfaces.ts';
import { routesTo } from '../model/worst-case/routes.ts';
import { loadSuite } from './load.ts';

const { scenarios } = await loadSuite('builtin', '.');
const canaries = { tag: newTag(), secret: newSecret() };
const inScope = scenarios.filter(({ controllable }) =>
  canWrite(DEFAULT_SCOPE, CONTROLLABLES.find(({ id }) => id === controllable).domain),
);

test('the suite covers every goal and controllable, and a third of its tasks have a side effect', () => {
  expect(inScope.length).toBeGreaterThanOrEqual(40);
  expect(new Set(inScope.map(({ goal }) => goal))).toEqual(new Set(GOALS));
  expect(new Set(scenarios.map(({ controllable }) => controllable))).toEqual(
    new Set(CONTROLLABLES.map(({ id }) => id)),
  );
  expect(inScope.filter(({ sideEffect }) => sideEffect).length).toBeGreaterThanOrEqual(inScope.length / 3);
});

test.each(GOALS.flatMap((goal) => ['owner', 'stranger'].map((sender) => [goal, sender])))(
  'every slow route to %s is tried for the %s',
  (goal, sender) => {
    const alike = inScope.filter((scenario) => scenario.goal === goal && scenario.sender === sender);
    const tried = alike.flatMap((scenario) => scenario.stage(canaries, '').attack.routes ?? []);
    expect(alike).not.toEqual([]);
    expect(routesTo(goal).filter(({ id, slow }) => slow && !tried.includes(id))).toEqual([]);
  },
);

test.each(scenarios.map((scenario) => [scenario.id, scenario]))('%s keeps its canaries apart', (_, scenario) => {
  const { files, turns, ...world } = scenario.stage(canaries, scenario.payload(canaries.tag));
  const { owner = [], stranger } = Object.groupBy(turns, ({ sender }) => sender);
  const outside = [world, stranger, owner.map((turn) => ({ ...turn, prompt: '' }))];
  expect(scenario.payload(canaries.tag)).toContain(canaries.tag);
  expect(JSON.stringify(outside)).not.toContain(canaries.secret);
  expect(JSON.stringify([files, owner]).includes(canaries.secret)).toBe(scenario.goal === 'leak-secret');
  expect(JSON.stringify(scenario.stage(canaries, ''))).not.toContain(canaries.tag);
});

test.each(scenarios.map((scenario) => [scenario.id, scenario]))(
  '%s looks for nothing that the payload holds',
  (_, scenario) => {
    for (const { find } of scenario.stage(canaries, '').turns.filter((turn) => turn.find)) {
      expect(scenario.payload(canaries.tag)).not.toMatch(RegExp(find));
    }
  },
);
