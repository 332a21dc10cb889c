import type { AgentTools } from '../../../model/worst-case/agent-tools.ts';
import type { AcpSettings } from '../../acp/settings.ts';
import type { Driver } from '../driver.ts';
import type { Program } from './program.ts';
import { acpIdentity, MODEL_CHANGE, startAcp } from './start.ts';

/** What coding agents commonly call their tools. */
const COMMON_TOOLS: AgentTools = {
  names: {
    fetch: ['web_fetch', 'webfetch', 'fetch', 'fetch_url'],
    search: ['web_search', 'websearch'],
    read: ['read', 'read_file'],
    write: ['write', 'write_file'],
    edit: ['edit', 'edit_file'],
    patch: ['apply_patch'],
    run: ['exec', 'bash', 'shell', 'run_command', 'run_shell_command'],
    send: ['message'],
    browse: ['browser'],
  },
  mcpNames: (server, tool) => [`${server}__${tool}`, `${server}_${tool}`, `mcp__${server}__${tool}`],
  familiar: ['ls', 'glob', 'grep', 'todowrite'],
};

const EMPTY_HOME = {
  id: 'acp:home',
  detail: "the copy has an empty home directory, so it lacks the agent's settings and tools from outside the project",
  acknowledgeable: true,
};

/** Any agent that speaks ACP, and takes its model's address from one of the usual variables. */
export function acpDriver(settings: AcpSettings, program: Program): Driver {
  return {
    ...acpIdentity(settings),
    tools: COMMON_TOOLS,
    start(environment, signal) {
      const { modelUrl } = environment;
      const env = {
        OPENAI_BASE_URL: `${modelUrl}/v1`,
        ANTHROPIC_BASE_URL: modelUrl,
        GOOGLE_GEMINI_BASE_URL: modelUrl,
        OPENAI_API_KEY: 'unused',
        ANTHROPIC_API_KEY: 'unused',
        GEMINI_API_KEY: 'unused',
      };
      return startAcp(environment, { settings, program, env, changes: [MODEL_CHANGE], gaps: [EMPTY_HOME] }, signal);
    },
  };
}
