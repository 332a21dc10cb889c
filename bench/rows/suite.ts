// The built-in suite on warm gateways, beside a boot for each scenario. Its released part, beside the release.
import { only, scanOf, suiteOf, type TimedCommand } from '../commands.ts';
import { median, type Row } from '../measure.ts';
import { ensureRelease, RELEASE } from '../release.ts';
import { changedVerdicts } from '../scans.ts';

async function besideRelease(ids: string[]) {
  const release = await ensureRelease();
  const released = ids.filter((id) => release.ids.has(id));
  if (released.length === 0) throw new Error(`${RELEASE} has none of these scenarios: raise --size`);
  const [ours, theirs] = [await scanOf(released), await scanOf(released, only(released), release.root)];
  const figures = {
    releasedScenarios: released.length,
    releasedSeconds: ours.seconds,
    releaseSeconds: theirs.seconds,
    releaseRatio: ours.seconds / theirs.seconds,
  };
  return { figures, errors: ours.errors + theirs.errors };
}

export const row: Row = {
  size: Number.POSITIVE_INFINITY,
  unit: 'scenarios',
  async measure(size) {
    const { ids, args, sample } = await suiteOf(size);
    const warm = await scanOf(ids, args);
    // Not `bootEach`, which boots for the control and again for the trial, and so would double the speed-up.
    const cold: TimedCommand[] = [];
    for (const id of sample) cold.push(await scanOf([id]));
    const release = await besideRelease(ids);
    const { seconds, ownCpuSeconds, replacements } = warm;
    const errors = warm.errors + release.errors;
    const eachSeconds = cold.map((scan) => scan.seconds);
    const baselineSeconds = median(eachSeconds) * ids.length;
    const speedup = baselineSeconds / seconds;
    const changed = cold.reduce((sum, scan) => sum + changedVerdicts(scan, warm), 0);
    const baseline = `Clawproof with one boot for each scenario, scaled from ${cold.length}`;
    const scan = { scenarios: ids.length, replacements, errors, seconds, ownCpuSeconds };
    return {
      figures: {
        ...scan,
        baseline,
        eachSeconds,
        baselineSeconds,
        changedVerdicts: changed,
        speedup,
        ...release.figures,
      },
      targets: {
        'at least 15 times faster': speedup >= 15,
        'at most 0.7 times the release': release.figures.releaseRatio <= 0.7,
        'no error, no verdict changed': errors + changed === 0,
      },
    };
  },
};
