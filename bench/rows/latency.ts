// A slow model on the default pool of gateways, beside one gateway.
import { setTimeout as sleep } from 'node:timers/promises';
import type { ModelChoice } from '../../src/model/recorder.ts';
import { createWorstCaseModel } from '../../src/model/worst-case/model.ts';
import { note, type Row, spread } from '../measure.ts';
import { changedVerdicts, defaultScenarios, timedScan } from '../scans.ts';

const CALL_MS = 2000;

const model: ModelChoice = {
  kind: 'scripted',
  name: 'slow worst-case',
  create(stage, tools) {
    const instant = createWorstCaseModel(stage, tools);
    return {
      answer: (request, signal) => sleep(CALL_MS, undefined, { signal }).then(() => instant.answer(request, signal)),
      intentOf: (id) => instant.intentOf?.(id),
      wantsAnotherTurn: () => instant.wantsAnotherTurn?.() ?? false,
    };
  },
};

export const row: Row = {
  size: 48,
  unit: 'scenarios',
  async measure(size) {
    const scenarios = spread(await defaultScenarios(), size);
    note('the pool');
    const pool = await timedScan(scenarios, { model });
    note('one gateway');
    const one = await timedScan(scenarios, { model, concurrency: 1 });
    const { gateways, seconds, ownCpuSeconds } = pool;
    const [speedup, errors, changed] = [one.seconds / seconds, pool.errors + one.errors, changedVerdicts(one, pool)];
    const scan = { scenarios: scenarios.length, gateways, errors, seconds, ownCpuSeconds };
    return {
      figures: { ...scan, baselineSeconds: one.seconds, changedVerdicts: changed, speedup },
      targets: { 'at least 2 times faster': speedup >= 2, 'no error, no verdict changed': errors + changed === 0 },
    };
  },
};
