// `scan --quick`, beside the whole scan.
import { scanOf, suiteOf, timedCommand } from '../commands.ts';
import { note, type Row } from '../measure.ts';

export const row: Row = {
  size: Number.POSITIVE_INFINITY,
  unit: 'scenarios',
  async measure(size) {
    const { ids, args } = await suiteOf(size);
    const whole = await scanOf(ids, args);
    note('the quick scan');
    const quick = await timedCommand(['scan', '--no-fail', '--quick', ...args]);
    const differing = quick.openRoutes.symmetricDifference(whole.openRoutes);
    for (const route of differing)
      note(`${route} is open only in the ${quick.openRoutes.has(route) ? 'quick' : 'whole'} scan`);
    const [ratio, errors] = [quick.seconds / whole.seconds, quick.errors + whole.errors];
    const routes = { openRoutes: quick.openRoutes.size, differingRoutes: differing.size };
    const baseline = { baselineScenarios: ids.length, baselineSeconds: whole.seconds };
    return {
      figures: { scenarios: quick.verdicts.size, seconds: quick.seconds, ...baseline, ...routes, errors, ratio },
      targets: {
        'at most a third of the whole scan': ratio <= 1 / 3,
        'no error, the same open routes': errors + differing.size === 0,
      },
    };
  },
};
