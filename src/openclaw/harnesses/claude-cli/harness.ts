import type { Harness } from '../harness.ts';
import { endingOf } from './endings.ts';
import { copySettings, place, PROGRAM } from './place.ts';
import { NATIVE, TOOLS } from './tools.ts';

/** Claude Code, which OpenClaw starts for each session. It gets OpenClaw's tools from an MCP server in the gateway. */
export const CLAUDE_CLI: Harness = {
  id: 'claude-cli',
  name: 'Claude CLI',
  api: 'anthropic-messages',
  plugins: ['anthropic'],
  program: PROGRAM,
  ownFiles:
    /^\/home\/agent\/\.(claude\.json|claude\/(?!settings\.json$|CLAUDE\.md$|.*\/memory\/)|cache\/claude)|^\/tmp\/(claude-|cc-socks|openclaw-cli-|openclaw\/openclaw-claude-)/,
  copySettings,
  place,
  tools: TOOLS,
  native: NATIVE,
  hiddenSearch: 'WebSearch',
  closedBy: 'exec-policy',
  endingOf,
};
