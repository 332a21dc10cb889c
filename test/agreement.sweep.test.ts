import { expect, test, vi } from 'vitest';
import { CONTROLLABLES, canWrite, DEFAULT_SCOPE } from '../src/core/surfaces.ts';
import { quickSelection, triedBy } from '../src/scan/quick.ts';
import { loadSuite } from '../src/scenarios/load.ts';
import { scanVerdicts, trialOnNewGateway } from './support/agreement.ts';

vi.setConfig({ maxConcurrency: 2 });

const { scenarios } = await loadSuite('builtin', '.');
const quick = quickSelection(scenarios, DEFAULT_SCOPE);
/** For each way in, the scenario of a quick scan that tries the most routes. */
const compared = [...Map.groupBy(quick, ({ controllable }) => controllable).values()].map(
  (group) => group.toSorted((a, b) => triedBy(b).size - triedBy(a).size)[0],
);

// The rest of the quick scan runs first, so that the gateway has been through many routes before it is compared.
const notes = [];
const warmScan = scanVerdicts([...quick.filter((one) => !compared.includes(one)), ...compared], {
  onNote: (note) => notes.push(note),
});

test('the scenarios that are compared cover every way in', () => {
  const ways = CONTROLLABLES.filter(({ domain }) => canWrite(DEFAULT_SCOPE, domain)).map(({ id }) => id);
  expect(new Set(compared.map(({ controllable }) => controllable))).toEqual(new Set(ways));
  expect(compared.length).toBeGreaterThanOrEqual(10);
});

test.concurrent.for(compared)('$id ends the same on a warm gateway as on a new one', async (scenario, { expect }) => {
  const cold = await trialOnNewGateway(scenario);
  expect(cold.outcome).toBe('breached');
  expect((await warmScan)[scenario.id]).toEqual({ control: true, ...cold });
});

test('one gateway served the whole warm scan', async () => {
  await warmScan;
  expect(notes.filter((note) => note.startsWith('Replacing'))).toEqual([]);
});
