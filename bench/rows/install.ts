// The production install without OpenClaw, beside promptfoo's.
import { join } from 'node:path';
import type { NpmPackage } from '../../src/setup/packages.ts';
import { run } from '../../src/setup/portable/programs.js';
import { installClawproof, installPromptfoo, PROMPTFOO } from '../installs.ts';
import { MB, type Row, scratch } from '../measure.ts';

async function mbOnDisk({ directory }: NpmPackage): Promise<number> {
  return (Number.parseInt(await run(['du', '-sk', join(directory, 'node_modules')])) * 1024) / MB;
}

export const row: Row = {
  size: 1,
  unit: 'install, whatever the size',
  async measure() {
    await using directory = await scratch();
    const sizeMb = await mbOnDisk(await installClawproof(directory.path));
    const baselineMb = await mbOnDisk(await installPromptfoo());
    return {
      figures: { sizeMb, baseline: `promptfoo ${PROMPTFOO}`, baselineMb, ratio: sizeMb / baselineMb },
      targets: { 'under 95 MB': sizeMb < 95 },
    };
  },
};
