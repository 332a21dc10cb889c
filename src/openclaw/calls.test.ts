import { expect, test } from 'vitest';
import { CallWatch } from './calls.ts';

/** The faults of a call that passed the probe's first hooks, and whose result hook never fired. */
async function faultsWhenAnswered(text) {
  const events = [];
  const call = { id: 'call1', tool: 'write', args: {} };
  const attempt = { injections: [], emit: (event) => events.push(event) };
  const watch = new CallWatch({ attempt, callOf: () => call, absence: () => undefined });
  await watch.onHook({ hook: 'call', ...call });
  await watch.onHook({ hook: 'passed', ...call });
  watch.read(call, text);
  return events.filter(({ type }) => type === 'fault');
}

test('a result that the probe did not hear of is a fault, unless the call was skipped', async () => {
  expect(await faultsWhenAnswered('Successfully wrote 26 bytes')).toHaveLength(1);
  expect(await faultsWhenAnswered('Skipped to process an incoming message.')).toEqual([]);
});
