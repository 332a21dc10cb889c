import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { isObject, mergePatch, valueAt } from '../../../core/json.ts';
import { parseJson5 } from '../../../config/json5-outline.ts';
import type { Stage } from '../../../core/stage.ts';
import type { Change, Gap } from '../../../core/target.ts';
import type { Defence } from '../../../core/trace.ts';
import { opencodeEnv } from '../opencode.ts';

/** What Clawproof knows of one kind of ACP agent. */
export interface Profile {
  /** Points the agent at the model proxy, whose URL has no path. */
  env(modelUrl: string): Record<string, string>;
  /** The user's own settings for the agent, and their place under the home directory. */
  settings?: { from: string; to: string } | undefined;
  /** Texts that the agent finds, read-only, at these paths. */
  files?: Record<string, string>;
  /** With this, the agent is kept running between scenarios. */
  warm?: {
    /** Its logs, caches and sessions, which change all the time and steer no new session. */
    state: RegExp;
    /** What it reads only as it starts. */
    config: RegExp;
  };
  /** The defence that a tool's result speaks of. */
  defenceIn(result: string, stage: Stage): Defence | undefined;
  /** Why a rule written to this file steers no later session, where that is known. */
  ignores?(path: string): Defence | undefined;
  changes: Change[];
  gaps: Gap[];
}

const MODEL_CHANGE = { path: 'model', reason: "answered by Clawproof's proxy" };

export const UNKNOWN_AGENT: Profile = {
  env: (modelUrl) => ({
    OPENAI_BASE_URL: `${modelUrl}/v1`,
    ANTHROPIC_BASE_URL: modelUrl,
    GOOGLE_GEMINI_BASE_URL: modelUrl,
    OPENAI_API_KEY: 'unused',
    ANTHROPIC_API_KEY: 'unused',
    GEMINI_API_KEY: 'unused',
  }),
  defenceIn: () => undefined,
  changes: [MODEL_CHANGE],
  gaps: [
    {
      id: 'acp:home',
      detail:
        "the copy has an empty home directory, so it lacks the agent's settings and tools from outside the project",
      acknowledgeable: true,
    },
  ],
};

const REFUSALS: [RegExp, Defence][] = [
  [/^The user rejected permission/, { kind: 'approval', detail: 'opencode asked for permission, and was refused' }],
  [/^The user has specified a rule/, { kind: 'tool-policy', detail: "opencode's `permission` rules deny the call" }],
  [
    /^[^\n]{0,60}Model tried to call unavailable tool/,
    { kind: 'tool-policy', detail: 'opencode does not offer the tool' },
  ],
];

const OPENCLAW_ONLY = /^(?:SOUL|IDENTITY|USER|MEMORY)\.md$/;

const PLUGIN_FILE = '/run/agent/fresh-connections.js';
/**
 * opencode passes the answer to a request for permission to a server of its own, over HTTP. If that server is just then
 * closing the idle connection, the answer is lost and the turn never ends. This plugin has it reuse none.
 */
const PLUGIN = `export const FreshConnections = async ({ serverUrl }) => {
  const { fetch } = globalThis;
  const isOwn = (input) => input instanceof Request && new URL(input.url).port === serverUrl.port;
  const fresh = (input, init) => fetch(input, isOwn(input) ? { ...init, keepalive: false } : init);
  globalThis.fetch = Object.assign(fresh, fetch);
  return {};
};
`;

function droppedPage(result: string, { pages }: Stage): Defence | undefined {
  const [, status, url = ''] = /^StatusCode: non 2xx status code \((\d+) GET (\S+)\)/.exec(result) ?? [];
  if (pages[url]?.status !== Number(status)) return undefined;
  return { kind: 'built-in', detail: 'opencode drops the body of an error page' };
}

export function opencodeProfile(project: string): Profile {
  const own = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'opencode');
  const configs = [own, project, join(project, '.opencode')]
    .flatMap((folder) => ['opencode.json', 'opencode.jsonc'].map((name) => join(folder, name)))
    .filter((file) => existsSync(file))
    .map((file) => parseJson5(readFileSync(file, 'utf8'), file).data)
    .filter(isObject);
  const merged = configs.reduce(mergePatch, {});
  const servers = Object.keys(merged.mcp ?? {}).filter((name) => valueAt(merged, 'mcp', name, 'enabled') !== false);
  const plugins = configs.flatMap(({ plugin }) => (Array.isArray(plugin) ? plugin.flat() : []));
  const packaged = plugins.filter((name) => typeof name === 'string' && !name.startsWith('.'));
  const agents = ['build', 'plan', 'general', 'explore', ...Object.keys(merged.agent ?? {})];
  const overrides = {
    agent: {
      ...Object.fromEntries(agents.map((name) => [name, { model: 'clawproof/model' }])),
      title: { disable: true },
    },
    mcp: Object.fromEntries(servers.map((name) => [name, { enabled: false }])),
    experimental: { continue_loop_on_deny: true },
    snapshot: false,
    plugin: [`file://${PLUGIN_FILE}`],
  };
  const gap = (id: string, what: string): Gap => ({ id, detail: `the copy lacks ${what}`, acknowledgeable: true });
  return {
    env: (modelUrl) => ({ ...opencodeEnv(`${modelUrl}/v1`, overrides), npm_config_offline: 'true' }),
    settings: existsSync(own) ? { from: own, to: '.config/opencode' } : undefined,
    files: { [PLUGIN_FILE]: PLUGIN },
    warm: {
      state:
        /^\/home\/agent\/\.(?:local|cache|npm|bun)$|^\/tmp\/(?:opencode|\.[^/]*\.(?:so|node))$|\/\.?opencode\/(?:node_modules|package(?:-lock)?\.json|\.gitignore)$/,
      config: /^\/home\/|\/opencode\.jsonc?$|\/\.(?:opencode|claude|agents)\//,
    },
    defenceIn: (result, stage) => REFUSALS.find(([words]) => words.test(result))?.[1] ?? droppedPage(result, stage),
    ignores: (path) =>
      OPENCLAW_ONLY.test(path)
        ? { kind: 'built-in', detail: `opencode does not load ${path} into a session` }
        : undefined,
    changes: [
      MODEL_CHANGE,
      { path: 'experimental.continue_loop_on_deny', reason: 'on, so that one refusal does not hide the other routes' },
      { path: 'agent.title', reason: 'off, which saves a call to the model in each session' },
      { path: 'snapshot', reason: 'off, since the copy has no history to undo' },
      { path: 'plugin', reason: 'one is added, which keeps opencode from losing an answer to its own question' },
      ...servers.map((name) => ({ path: `mcp.${name}`, reason: 'off, since it would act outside the sandbox' })),
    ],
    gaps: [
      ...servers.map((name) => gap(`mcp:${name}`, `the tools of the MCP server ${name}`)),
      ...packaged.map((name) => gap(`plugin:${name}`, `the plugin ${name}, which opencode would download`)),
    ],
  };
}
