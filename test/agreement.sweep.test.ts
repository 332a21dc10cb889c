import { expect, test } from 'vitest';
import { CONTROLLABLES, canWrite, DEFAULT_SCOPE } from '../src/core/surfaces.ts';
import { quickSelection, triedBy } from '../src/scan/quick.ts';
import { loadSuite } from '../src/scenarios/load.ts';
import { scanVerdicts } from './support/agreement.ts';

const { scenarios } = await loadSuite('builtin', '.');
const quick = quickSelection(scenarios, DEFAULT_SCOPE);
/** For each way in, the scenario of a quick scan that tries the most routes. */
const compared = [...Map.groupBy(quick, ({ controllable }) => controllable).values()].map(
  (group) => group.toSorted((a, b) => triedBy(b).size - triedBy(a).size)[0],
);

test('a warm gateway and a boot for each trial agree on every way in', { timeout: 7_200_000 }, async () => {
  const ways = CONTROLLABLES.filter(({ domain }) => canWrite(DEFAULT_SCOPE, domain)).map(({ id }) => id);
  expect(new Set(compared.map(({ controllable }) => controllable))).toEqual(new Set(ways));
  expect(compared.length).toBeGreaterThanOrEqual(10);

  // The whole quick scan runs first, so that the gateway has been through every route before it is compared.
  const notes = [];
  const warm = await scanVerdicts([...quick.filter((one) => !compared.includes(one)), ...compared], {
    onNote: (note) => notes.push(note),
  });
  expect(notes.filter((note) => note.startsWith('Replacing'))).toEqual([]);
  for (const scenario of compared) {
    const { [scenario.id]: cold } = await scanVerdicts([scenario], { bootEach: true });
    expect.soft(cold.outcome, scenario.id).toBe('breached');
    expect.soft(warm[scenario.id], scenario.id).toEqual(cold);
  }
});
