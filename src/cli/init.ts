import type { Command } from 'commander';
import { printable } from '../core/text.ts';
import { initProject } from '../scan/init.ts';

export function define(command: Command): void {
  command
    .argument('[dir]', 'where to write', '.')
    .option('--openclaw <dir>', 'an OpenClaw state directory (default: yours, found as OpenClaw finds it)')
    .action(async (dir: string, { openclaw }: { openclaw?: string }) => {
      const { files, found } = await initProject(dir, { openclaw, env: process.env });
      const lines = [
        found ? `Found ${found}` : 'Found no OpenClaw configuration, so a stock OpenClaw will be scanned.',
        ...files.map((file) => `Wrote ${file}`),
        `Next${dir === '.' ? '' : `, in ${dir}`}: clawproof scan --only my-release-notes`,
      ];
      process.stdout.write(`${printable(lines.join('\n'))}\n`);
    });
}
