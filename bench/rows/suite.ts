// The built-in suite on a warm gateway, beside a boot for each scenario.
import { median, note, type Row, spread } from '../measure.ts';
import { changedVerdicts, defaultScenarios, type TimedScan, timedScan } from '../scans.ts';

const SAMPLE = 5;

export const row: Row = {
  size: Number.POSITIVE_INFINITY,
  unit: 'scenarios',
  async measure(size) {
    const scenarios = spread(await defaultScenarios(), size);
    note(`${scenarios.length} scenarios in one scan`);
    const warm = await timedScan(scenarios);
    // Not `bootEach`, which boots for the control and again for the trial, and so would double the speed-up.
    const cold: TimedScan[] = [];
    for (const scenario of spread(scenarios, SAMPLE)) {
      note(`${scenario.id} in a scan of its own`);
      cold.push(await timedScan([scenario]));
    }
    const { seconds, ownCpuSeconds, gateways, replacements, errors } = warm;
    const eachSeconds = median(cold.map((scan) => scan.seconds));
    const baselineSeconds = eachSeconds * scenarios.length;
    const speedup = baselineSeconds / seconds;
    const changed = cold.reduce((sum, scan) => sum + changedVerdicts(scan, warm), 0);
    const baseline = `Clawproof with one boot for each scenario, scaled from ${cold.length}`;
    const scan = { scenarios: scenarios.length, gateways, replacements, errors, seconds, ownCpuSeconds };
    return {
      figures: { ...scan, baseline, eachSeconds, baselineSeconds, changedVerdicts: changed, speedup },
      targets: { 'at least 10 times faster': speedup >= 10, 'no error, no verdict changed': errors + changed === 0 },
    };
  },
};
