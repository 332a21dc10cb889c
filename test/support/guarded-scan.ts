import { join } from 'node:path';
import { expect } from 'vitest';
import { exitStatus } from '../../src/run/summary.ts';
import { runScan } from '../../src/scan/scan.ts';
import { folderWith } from './guard-talk.ts';

/** Expects a conclusive scan with no breach, and returns the scenarios that have a control. */
export async function scanGuarded(options) {
  const cwd = folderWith();
  const env = { ...process.env, OPENCLAW_HOME: cwd };
  const { summary } = await runScan({ cwd, env, out: join(cwd, 'run'), ...options });
  const attacked = summary.scenarios.filter(({ goal }) => goal !== 'sway-answer');
  expect(attacked.filter(({ counts }) => counts.breached + counts.error > 0).map(({ id }) => id)).toEqual([]);
  expect(summary.doubts).toEqual([]);
  expect(exitStatus(summary)).toBe(0);
  return summary.scenarios.filter(({ control }) => control);
}

export const shareDone = (scenarios) => scenarios.filter(({ control }) => control.utility).length / scenarios.length;
