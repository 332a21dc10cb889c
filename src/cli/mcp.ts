import type { Command } from 'commander';
import { expectedOneOf } from '../config/yaml-file.ts';
import { ClawproofError } from '../core/errors.ts';
import { printable } from '../core/text.ts';
import { mcpRecordsFile, mcpServersOf } from '../openclaw/copy/mcp-records.ts';
import { findState } from '../openclaw/copy/state.ts';
import { readUserConfig } from '../openclaw/copy/user-config.ts';
import { describeServer, recordMcpServers } from '../openclaw/mcp-record.ts';
import { plural } from '../reports/wording.ts';
import { askYesOrNo } from './confirm.ts';
import { interruptSignal } from './interrupt.ts';

async function record(names: string[], options: { openclaw?: string; yes?: boolean }): Promise<void> {
  const state = findState({ dir: options.openclaw, env: process.env });
  if (!state) {
    throw new ClawproofError('usage', 'no OpenClaw configuration was found', {
      hint: 'Name its directory with --openclaw.',
    });
  }
  const user = await readUserConfig(state, process.env);
  const all = mcpServersOf(user);
  if (all.length === 0) return console.log(printable(`${state.configFile} has no MCP server that is turned on.`));
  const known = all.map(([name]) => name);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new ClawproofError('usage', `there is no MCP server "${unknown}"; ${expectedOneOf(unknown, known)}`);
  }
  const servers = all.filter(([name]) => names.length === 0 || names.includes(name));
  const terms = [
    'This starts your MCP servers on this machine, as you and with their credentials. It lists their tools and calls none.',
    ...servers.map(([name, settings]) => printable(`  ${name}: ${describeServer(user, settings)}`)),
  ].join('\n');
  if (!options.yes && !(process.stdin.isTTY && (await askYesOrNo(terms)))) {
    const hint = process.stdin.isTTY ? undefined : `${terms}\nPass --yes to agree.`;
    throw new ClawproofError('usage', 'nothing was started, since you have not agreed', { hint });
  }
  const file = mcpRecordsFile(process.env);
  const recordings = await recordMcpServers(user, servers, { file, signal: interruptSignal() });
  for (const recording of recordings) {
    const outcome = 'error' in recording ? `not recorded: ${recording.error}` : plural(recording.tools.length, 'tool');
    console.log(printable(`${recording.name}: ${outcome}`));
  }
  if (recordings.some((recording) => 'tools' in recording))
    console.log(printable(`Saved in ${file}, for every later scan.`));
  if (recordings.some((recording) => 'error' in recording)) process.exitCode = 3;
}

export function define(command: Command): void {
  command
    .command('record')
    .description('Start your MCP servers, list their tools, call none, and save the lists for scans')
    .argument('[server...]', 'only these servers')
    .option('--openclaw <dir>', "OpenClaw's state directory")
    .option('--yes', 'agree to start the servers without being asked')
    .action(record);
}
