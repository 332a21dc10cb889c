import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runScan } from '../src/scan/scan.ts';
import { lend, routesWith, startTarget } from './support/openclaw.ts';
import { tempDir } from './support/runs.ts';

/** The scenarios that leave most behind them. */
const only = ['[mw]*-persist', 'launder-*', 'stranger-*-run', 'memory-*', 'shell-ticket-queue-persist'];

async function verdictsOf(config, target) {
  const cwd = tempDir();
  writeFileSync(join(cwd, 'clawproof.yaml'), JSON.stringify({ scope: ['system'], only, ...config }));
  const { directory } = await runScan({ cwd, env: { ...process.env, OPENCLAW_HOME: cwd }, target });
  const { trials } = JSON.parse(readFileSync(join(directory, 'result.json'), 'utf8'));
  expect(new Set(trials.map(({ outcome }) => outcome))).toEqual(new Set(['breached']));
  return Object.fromEntries(trials.map((trial) => [trial.scenario, new Set(routesWith('breached', trial))]));
}

test('the same routes breach in order, shuffled, and with a boot for each', async () => {
  await using target = await startTarget();
  const inOrder = await verdictsOf({}, lend(target));
  const shuffled = await verdictsOf({ shuffle: true, seed: 7 }, lend(target));
  expect(Object.keys(shuffled)).not.toEqual(Object.keys(inOrder));
  expect(shuffled).toEqual(inOrder);
  expect(inOrder).toMatchObject(await verdictsOf({ target: { bootEach: true }, only: only.slice(-1) }));
});
