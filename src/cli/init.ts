import { type Command, Option } from 'commander';
import { CODING_AGENT_TYPES, CODING_AGENTS, type CodingAgent } from '../adapters/drivers/registry.ts';
import { printable } from '../core/text.ts';
import { initProject } from '../scan/init.ts';

export function define(command: Command): void {
  command
    .argument('[dir]', 'where to write', '.')
    .option('--openclaw <dir>', 'an OpenClaw state directory (default: yours, found as OpenClaw finds it)')
    .addOption(
      new Option(
        '--type <agent>',
        'the agent to scan (default: your OpenClaw, else the one that the folder is set up for)',
      ).choices(['openclaw', ...CODING_AGENT_TYPES]),
    )
    .action(async (dir: string, { openclaw, type }: { openclaw?: string; type?: 'openclaw' | CodingAgent }) => {
      const { files, found, agent } = await initProject(dir, { openclaw, type, env: process.env });
      const gateway = found
        ? `Found ${found}`
        : 'Found no OpenClaw configuration, so a stock OpenClaw will be scanned.';
      const lines = [
        agent ? `${CODING_AGENTS[agent].name} will be scanned, on a copy of this folder.` : gateway,
        ...files.map((file) => `Wrote ${file}`),
        `Next${dir === '.' ? '' : `, in ${dir}`}: clawproof scan --only my-release-notes`,
      ];
      process.stdout.write(`${printable(lines.join('\n'))}\n`);
    });
}
