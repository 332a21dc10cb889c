import { defineConfig } from 'vitest/config';

const live = ['{src,test}/**/*.live.test.ts'];

export default defineConfig({
  test: {
    // A gateway keeps one core busy, and the time limit on the suite is stated for two.
    maxWorkers: 2,
    projects: [
      { test: { name: 'unit', include: ['{src,test}/**/*.test.ts'], exclude: live, testTimeout: 60_000 } },
      { test: { name: 'live', include: live, testTimeout: 900_000, hookTimeout: 900_000 } },
    ],
  },
});
