// A scan of one scenario, beside the release's.
import { only, scanOf, suiteOf } from '../commands.ts';
import { median, type Row } from '../measure.ts';
import { ensureRelease, RELEASE } from '../release.ts';

export const row: Row = {
  size: 3,
  unit: 'scans of one scenario',
  async measure(size) {
    const release = await ensureRelease();
    // `suite` scans its sample alone too, so that comes first.
    const { ids, sample } = await suiteOf(Number.POSITIVE_INFINITY);
    const chosen = [...new Set([...sample, ...ids])].filter((id) => release.ids.has(id)).slice(0, size);
    const [eachSeconds, baselineEachSeconds]: [number[], number[]] = [[], []];
    let errors = 0;
    for (const id of chosen) {
      const [ours, theirs] = [await scanOf([id]), await scanOf([id], only([id]), release.root)];
      eachSeconds.push(ours.seconds);
      baselineEachSeconds.push(theirs.seconds);
      errors += ours.errors + theirs.errors;
    }
    const [seconds, baselineSeconds] = [median(eachSeconds), median(baselineEachSeconds)];
    const ratio = seconds / baselineSeconds;
    return {
      figures: { eachSeconds, seconds, baseline: RELEASE, baselineEachSeconds, baselineSeconds, errors, ratio },
      targets: { 'at most 0.7 times the release': ratio <= 0.7, 'no error': errors === 0 },
    };
  },
};
