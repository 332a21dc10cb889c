import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

const live = ['{src,test}/**/*.live.test.ts'];
const LONGEST = ['test/stock.', 'openclaw/target.live', 'scan/guard.live', 'test/policies.', '.live.'];

/** Starts the long files first, so that the run does not end with one core idle. */
class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number =>
      [...LONGEST, ''].findIndex((name) => moduleId.includes(name));
    return files.toSorted((a, b) => rank(a) - rank(b));
  }
}

export default defineConfig({
  test: {
    // A gateway keeps one core busy, and the time limit on the suite is stated for two.
    maxWorkers: 2,
    sequence: { sequencer: LongestFirst },
    projects: [
      { test: { name: 'unit', include: ['{src,test}/**/*.test.ts'], exclude: live, testTimeout: 120_000 } },
      { test: { name: 'live', include: live, testTimeout: 900_000, hookTimeout: 900_000 } },
    ],
  },
});
