import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';
import { cacheDirectory } from './src/setup/portable/cache.js';

const LIVE = '{src,test}/**/*.live.test.ts';
/** Tests that start gateways, agents, containers or workers of their own. `npm run test:long` and CI run them. */
const LONG = '{src,test}/**/*.long.test.ts';
/** One boot for each of many configurations. `npm run test:sweep` runs them, and CI does not. */
const SWEEP = '{src,test}/**/*.sweep.test.ts';
const LONGEST = ['test/stock.', 'openclaw/target.live', 'scan/guard.', 'test/policies.', 'test/verdicts.', '.live.'];

/** Starts the long files first, so that the run does not end with one core idle. */
class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number =>
      [...LONGEST, ''].findIndex((name) => moduleId.includes(name));
    return files.toSorted((a, b) => rank(a) - rank(b));
  }
}

// Tests that move HOME would otherwise download everything again.
const env = { CLAWPROOF_CACHE: cacheDirectory() };
const patient = { env, testTimeout: 1_200_000, hookTimeout: 900_000 };

export default defineConfig({
  test: {
    // A gateway keeps one core busy, and the time limit on the suite is stated for two.
    maxWorkers: 2,
    sequence: { sequencer: LongestFirst },
    projects: [
      {
        test: {
          name: 'unit',
          include: ['{src,test}/**/*.test.ts'],
          exclude: [LIVE, LONG, SWEEP],
          env,
          testTimeout: 120_000,
        },
      },
      { test: { name: 'live', include: [LIVE], ...patient } },
      { test: { name: 'long', include: [LONG], ...patient } },
      { test: { name: 'sweep', include: [SWEEP], ...patient } },
    ],
  },
});
