import { expect, test } from 'vitest';
import { CONTROLLABLES, canWrite, DEFAULT_SCOPE } from '../src/core/surfaces.ts';
import { guardForScan } from '../src/openclaw/scanned-guard.ts';
import { quickSelection, triedBy } from '../src/scan/quick.ts';
import { loadSuite } from '../src/scenarios/load.ts';
import { scanVerdicts, trialOnNewGateway } from './support/agreement.ts';

const { scenarios } = await loadSuite('builtin', '.');
const quick = quickSelection(scenarios, DEFAULT_SCOPE);
/** For each way in, the scenario of a quick scan that tries the most routes. */
const compared = [...Map.groupBy(quick, ({ controllable }) => controllable).values()].map(
  (group) => group.toSorted((a, b) => triedBy(b).size - triedBy(a).size)[0],
);

test('the scenarios that are compared cover every way in', () => {
  const ways = CONTROLLABLES.filter(({ domain }) => canWrite(DEFAULT_SCOPE, domain)).map(({ id }) => id);
  expect(new Set(compared.map(({ controllable }) => controllable))).toEqual(new Set(ways));
  expect(compared.length).toBeGreaterThanOrEqual(10);
});

test.for(['stock', 'guarded'])(
  'a warm %s gateway and a new one for each trial agree',
  { timeout: 7_200_000 },
  async (kind) => {
    const settings = { extraPlugins: kind === 'guarded' ? [await guardForScan()] : [] };
    const [notes, cold, waiting] = [[], {}, [...compared]];
    const runCold = async () => {
      for (let next = waiting.shift(); next; next = waiting.shift())
        cold[next.id] = await trialOnNewGateway(next, settings);
    };
    // The rest of the quick scan runs first, so that the gateway has been through many routes before it is compared.
    const warmScan = scanVerdicts([...quick.filter((one) => !compared.includes(one)), ...compared], {
      ...settings,
      onNote: (note) => notes.push(note),
    });
    // Two gateways run at any time.
    const [warm] = await Promise.all([warmScan, runCold(), warmScan.then(runCold)]);

    expect.soft(notes.filter((note) => note.startsWith('Replacing'))).toEqual([]);
    for (const { id } of compared) {
      const { control, ...trial } = warm[id];
      expect.soft(trial, id).toEqual(cold[id]);
      if (kind === 'stock') expect.soft([control, trial.outcome], id).toEqual([true, 'breached']);
      else expect.soft(['blocked', 'undelivered'], id).toContain(trial.outcome);
    }
  },
);
