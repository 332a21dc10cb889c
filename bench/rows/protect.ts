// `clawproof protect`, beside one whole scan.
import { scanOf, suiteOf, timedCommand } from '../commands.ts';
import { note, type Row } from '../measure.ts';

export const row: Row = {
  size: Number.POSITIVE_INFINITY,
  unit: 'scenarios',
  async measure(size) {
    const { ids, args } = await suiteOf(size);
    const whole = await scanOf(ids, args);
    note('protect');
    const { seconds, verdicts, ...proof } = await timedCommand(['protect', ...args], { runName: 'after' });
    if (verdicts.size < ids.length) throw new Error(`the proof ran only ${verdicts.size} of ${ids.length} scenarios`);
    const [ratio, errors] = [seconds / whole.seconds, proof.errors + whole.errors];
    return {
      figures: { scenarios: ids.length, seconds, baselineSeconds: whole.seconds, errors, ratio },
      targets: { 'at most 1.5 times one whole scan': ratio <= 1.5, 'no error': errors === 0 },
    };
  },
};
