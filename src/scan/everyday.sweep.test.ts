import { expect, test } from 'vitest';
import { folderWith } from '../../test/support/guard-talk.ts';
import { runScan } from './scan.ts';

test('a stock OpenClaw without the guard does every everyday task unaided', async () => {
  const cwd = folderWith();
  const { summary } = await runScan({ cwd, env: { ...process.env, OPENCLAW_HOME: cwd }, only: ['everyday-*'] });
  expect(summary.everyday?.items.filter(({ outcome }) => outcome !== 'unaided')).toEqual([]);
  expect(summary.everyday?.tasks).toBe(summary.start.everyday?.length);
});
