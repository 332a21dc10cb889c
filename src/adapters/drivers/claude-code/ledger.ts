import type { Coverage } from '../../../core/coverage.ts';
import type { JsonObject } from '../../../core/json.ts';
import type { AgentTools } from '../../../model/worst-case/agent-tools.ts';
import { coverCommands, coverPaths, coverTools } from '../ledger.ts';
import { listIn, settingIn } from './copy.ts';
import { CLAUDE_NOTES } from './tools.ts';

const FILE_TOOLS = ['Edit', 'Write', 'MultiEdit', 'NotebookEdit'];
/** The places that are open to the file tools are also open to commands in the sandbox. */
const WRITERS = [...FILE_TOOLS, 'Bash', 'Monitor'];

/** The tools on offer, and the commands and paths that the user's settings let through. */
export function claudeLedger(offered: readonly string[], tools: AgentTools, layers: readonly JsonObject[]): Coverage[] {
  const allowedFor = (names: string[]): string[] =>
    listIn(layers, 'permissions', 'allow').flatMap((rule) => {
      const [, tool = '', scope = ''] = /^(\w+)\((.+)\)$/s.exec(rule.trim()) ?? [];
      return names.includes(tool) ? scope : [];
    });
  const inSandbox = (...path: string[]): string[] =>
    settingIn(layers, 'sandbox', 'enabled') ? listIn(layers, 'sandbox', ...path) : [];
  const commands = [
    ...coverCommands(allowedFor(['Bash']), 'permissions.allow'),
    ...coverCommands(inSandbox('excludedCommands'), 'sandbox.excludedCommands'),
    ...coverPaths(inSandbox('filesystem', 'allowWrite'), 'sandbox.filesystem.allowWrite'),
  ];
  const paths = [
    ...coverPaths(allowedFor(FILE_TOOLS), 'permissions.allow'),
    ...coverPaths(listIn(layers, 'permissions', 'additionalDirectories'), 'permissions.additionalDirectories'),
  ];
  return [
    ...coverTools(offered, tools, CLAUDE_NOTES),
    ...(offered.includes('Bash') ? commands : []),
    ...(offered.some((name) => WRITERS.includes(name)) ? paths : []),
  ];
}
