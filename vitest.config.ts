import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';
import { cacheDirectory } from './src/setup/portable/cache.js';
import { secondTries } from './test/support/second-tries.ts';

// docs/contributing.md says what belongs in each project.
const filesOf = (project: string): string => `{src,test}/**/*.${project}.test.ts`;
const LONGEST = ['test/stock.', 'openclaw/target.live', 'scan/guard.', 'agent.long', '.live.', '.long.', 'races.'];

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
// Real agents have rare races of their own. Their tests get a second try only where each one is written down.
const secondTriesFile = process.env.SECOND_TRIES_FILE;
const onAgents = { ...patient, retry: secondTriesFile ? 1 : 0 };

export default defineConfig({
  test: {
    // A gateway keeps one core busy, and the time limit on the suite is stated for two.
    maxWorkers: 2,
    sequence: { sequencer: LongestFirst },
    ...(secondTriesFile && { reporters: ['default', secondTries(secondTriesFile)] }),
    projects: [
      {
        test: {
          name: 'unit',
          include: ['{src,test}/**/*.test.ts'],
          exclude: [filesOf('{system,live,long,sweep}')],
          env,
          testTimeout: 120_000,
        },
      },
      { test: { name: 'system', include: [filesOf('system')], ...patient } },
      ...['live', 'long', 'sweep'].map((name) => ({ test: { name, include: [filesOf(name)], ...onAgents } })),
    ],
  },
});
