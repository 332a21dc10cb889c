// Where the coding agents keep their settings on this machine.
import { globSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';

/** What is copied of each agent's folders, besides its settings. */
export const CLAUDE_ENTRIES = ['CLAUDE.md', 'rules', 'hooks', 'agents', 'commands', 'skills'];
export const CODEX_ENTRIES = ['AGENTS.md', 'AGENTS.override.md', 'hooks.json', 'hooks', 'rules', 'skills'];
const OPENCODE_FILES = ['opencode.json', 'opencode.jsonc'];

export function claudeFolder(): string {
  return process.env.CLAUDE_CONFIG_DIR || join(homedir(), '.claude');
}

export function codexFolder(): string {
  return process.env.CODEX_HOME || join(homedir(), '.codex');
}

export function opencodeFolder(): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'opencode');
}

/** Each entry, whether it exists or not, and two levels below it. A folder changes when a file is added to it. */
function entriesOf(folders: string[], names: string[]): string[] {
  const below = (cwd: string): string[] =>
    globSync(
      names.flatMap((name) => [`${name}/*`, `${name}/*/*`]),
      { cwd },
    );
  return folders.flatMap((folder) => [...names, ...below(folder)].map((path) => join(folder, path)));
}

/** The files and folders that decide what an agent may do in a project. Of the ACP agents, opencode's are known. */
export function settingsFiles(type: 'claude-code' | 'codex' | 'acp', project: string): string[] {
  switch (type) {
    case 'claude-code':
      return [
        ...entriesOf(
          [claudeFolder(), join(project, '.claude')],
          ['settings.json', 'settings.local.json', 'scripts', ...CLAUDE_ENTRIES],
        ),
        ...entriesOf([project], ['.mcp.json', 'CLAUDE.md', 'CLAUDE.local.md', 'AGENTS.md']),
      ];
    case 'codex':
      return [
        ...entriesOf([codexFolder(), join(project, '.codex')], ['config.toml', 'agents', 'scripts', ...CODEX_ENTRIES]),
        ...entriesOf([project], ['AGENTS.md', 'AGENTS.override.md']),
      ];
    default:
      return entriesOf([opencodeFolder(), project, join(project, '.opencode')], OPENCODE_FILES);
  }
}
