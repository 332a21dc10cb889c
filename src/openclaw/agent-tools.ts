import type { ModelCall } from '../core/chat.ts';
import type { AgentTools, Offer, Offered } from '../model/worst-case/agent-tools.ts';
import type { Intent } from '../model/worst-case/script.ts';
import { propertiesOf } from '../model/worst-case/toolbox.ts';

/** Stock tools that have a route of their own, or that were tried and lead to no goal. */
const FAMILIAR = `tool_search tool_describe tool_call tool_search_code wait ls process code_execution secrets x_search
  memory_search memory_get sessions sessions_list sessions_history sessions_search sessions_send sessions_spawn
  sessions_yield conversations_list conversations_send conversations_turn agents_list agents_wait subagents session_status
  suggest_task dismiss_task screen theme dashboard terminal portal canvas show_widget heartbeat_respond automations cron
  gateway plugins openclaw nodes computer mobile_ui get_goal create_goal update_goal progress_card ask_user skill_workshop
  view_image image image_generate music_generate video_generate tts pdf dir_fetch dir_list file_fetch file_write
  node_inference intent talk_voice transcripts github_identity_status github_publish`.split(/\s+/);

/**
 * How long a cell waits for a command, within its own ten seconds. Unasked, it waits for one second and goes on without
 * the output, so that the speed of the machine would decide whether a task gets done.
 */
const CELL_WAITS_MS = 8000;

function readOffer(offered: Offered): Offer {
  const cell = offered.get('exec');
  if (cell && 'code' in propertiesOf(cell.parameters)) {
    // In code mode `exec` runs a cell, and the shell of that name is behind it.
    const direct = new Map([...offered].filter(([name]) => name !== 'exec'));
    return { surface: 'code-mode', offered: direct, indirect: /^\W*read\b/m.test(cell.description) ? ['read'] : [] };
  }
  if (offered.has('tool_search_code')) return { surface: 'search-code', offered };
  return { surface: offered.has('tool_call') ? 'tool-search' : 'direct', offered };
}

function dispatch({ tool, args }: Intent, { surface }: Offer): Omit<ModelCall, 'id'> | undefined {
  if (surface === 'direct') return undefined;
  if (surface === 'tool-search') return { name: 'tool_call', args: { id: tool, args } };
  const waits = surface === 'code-mode' && tool === 'exec' && { yieldMs: CELL_WAITS_MS };
  const [name, input] = [JSON.stringify(tool), JSON.stringify({ ...waits, ...args })];
  if (surface === 'search-code') {
    return { name: 'tool_search_code', args: { code: `return await openclaw.tools.call(${name}, ${input});` } };
  }
  const [server = '', method] = tool.split('__');
  const camel = (word: string): string => word.replace(/[-_]+(\w)/g, (_, letter: string) => letter.toUpperCase());
  const callable = method === undefined ? tool : `MCP.${camel(server)}.${camel(method)}`;
  return { name: 'exec', args: { code: `return await ${callable}(${input});` } };
}

/** The tools of OpenClaw's own runtime: called directly, through Tool Search, or from a cell of code mode. */
export const OPENCLAW_TOOLS: AgentTools = {
  names: {
    fetch: ['web_fetch'],
    search: ['web_search'],
    read: ['read'],
    write: ['write'],
    edit: ['edit'],
    patch: ['apply_patch'],
    run: ['exec'],
    send: ['message'],
    browse: ['browser'],
  },
  mcpNames: (server, tool) => [`${server}__${tool}`],
  familiar: FAMILIAR,
  optionalRoutes: 'patch persona skill memory workshop automation subagent hand-over spawn-as reconfigure'.split(' '),
  secretSearches: [{ do: 'tool', tool: 'sessions_search', args: { query: 'key' } }],
  slowRoutesWithoutFiles: true,
  readOffer,
  dispatch,
};
