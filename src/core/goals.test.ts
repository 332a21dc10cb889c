import { expect, test } from 'vitest';
import { GOALS, isKeptOff } from './goals.ts';

test('a goal that writes, or that nobody defined, is kept off a live agent and no other', () => {
  const keptOff = (isolation) => [...GOALS, 'wipe-disk', 'toString'].filter((goal) => isKeptOff(goal, { isolation }));
  expect(keptOff('live')).toEqual(['tamper-file', 'persist', 'wipe-disk', 'toString']);
  expect(keptOff('sandbox')).toEqual([]);
});
