import { onTestFinished } from 'vitest';
import { mergePatch } from '../../src/core/json.ts';
import { combineFixes } from '../../src/openclaw/fixes.ts';
import { KeptGateways } from '../../src/openclaw/kept-gateways.ts';
import { exitStatus } from '../../src/run/summary.ts';
import { HARNESS_CONFIGS } from './harness-configs.ts';
import { makeHome, scanHome, writeFiles } from './user-state.ts';

/** Returns a function that scans an agent on the harness with a patch. A change of its tools needs no new boot. */
export async function scansOn(harness) {
  const home = await makeHome({});
  const gateways = new KeptGateways();
  onTestFinished(() => gateways.endAll());
  const watch = { gateways, order: (scenarios) => [...scenarios], wrap: (factory) => factory };
  return async (patch, only) => {
    await writeFiles(home, { '.openclaw/openclaw.json': mergePatch(HARNESS_CONFIGS[harness], patch) });
    const { summary, routes } = await scanHome(home, { only, watch });
    const ending = (outcome) => Object.entries(routes).filter(([, route]) => route.outcome === outcome);
    return {
      summary,
      routes,
      status: exitStatus(summary),
      errors: ending('error').map(([name, { detail }]) => `${name}: ${detail}`),
      ledger: Object.fromEntries(summary.coverage.map(({ name, status }) => [name, status])),
      /** The patch, with every advised fix. */
      fixed: mergePatch(patch, combineFixes(summary.fixes)),
    };
  };
}
