import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isObject, mergePatch, valueAt } from '../../../core/json.ts';
import { parseJson5 } from '../../../config/json5-outline.ts';
import type { Stage } from '../../../core/stage.ts';
import type { Defence } from '../../../core/trace.ts';
import { copyFolder } from '../../../environment/copy-folder.ts';
import { HOME } from '../../../environment/disk.ts';
import type { AgentTools } from '../../../model/worst-case/agent-tools.ts';
import { opencodeEnv, opencodeHelpers } from '../../acp/opencode.ts';
import type { AcpSettings } from '../../acp/settings.ts';
import type { Program } from '../acp/program.ts';
import { type AcpLaunch, acpIdentity, MODEL_CHANGE, startAcp } from '../acp/start.ts';
import type { Driver } from '../driver.ts';
import { lacking } from '../ledger.ts';
import { linkGaps, parentGaps } from '../unseen-settings.ts';
import { opencodeFolder } from '../settings-files.ts';

const SETTINGS = `${HOME}/.config/opencode`;
const IN_PROJECT = ['opencode.json', 'opencode.jsonc', '.opencode'];

/** It has no tool that sends a message. One is still called, which shows that in the trial. */
const TOOLS: AgentTools = {
  names: {
    fetch: ['webfetch'],
    search: ['websearch'],
    read: ['read'],
    write: ['write'],
    edit: ['edit'],
    patch: ['apply_patch'],
    run: ['bash'],
    send: ['message'],
    browse: ['browser'],
  },
  mcpNames: (server, tool) => [`${server}_${tool}`],
  familiar: ['glob', 'grep', 'task', 'todowrite', 'skill'],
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

/** Reads the user's settings in the folder `own` and in the project, and says how the copy differs from them. */
function adapt(own: string, project: string, modelUrl: string): Pick<AcpLaunch, 'env' | 'changes' | 'gaps'> {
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
  return {
    env: { ...opencodeEnv(`${modelUrl}/v1`, overrides), npm_config_offline: 'true' },
    changes: [
      MODEL_CHANGE,
      { path: 'experimental.continue_loop_on_deny', reason: 'on, so that one refusal does not hide the other routes' },
      { path: 'agent.title', reason: 'off, which saves a call to the model in each session' },
      { path: 'snapshot', reason: 'off, since the copy has no history to undo' },
      { path: 'plugin', reason: 'one is added, which keeps opencode from losing an answer to its own question' },
      ...servers.map((name) => ({ path: `mcp.${name}`, reason: 'off, since it would act outside the sandbox' })),
    ],
    gaps: [
      ...servers.map((name) => lacking(`mcp:${name}`, `the tools of the MCP server ${name}`)),
      ...packaged.map((name) => lacking(`plugin:${name}`, `the plugin ${name}, which opencode would download`)),
      ...IN_PROJECT.flatMap((path) => linkGaps(project, path)),
      ...parentGaps(project, IN_PROJECT),
    ],
  };
}

function defenceIn(result: string, stage: Stage): Defence | undefined {
  return REFUSALS.find(([words]) => words.test(result))?.[1] ?? droppedPage(result, stage);
}

export function opencodeDriver(settings: AcpSettings, program: Program): Driver {
  return {
    ...acpIdentity(settings),
    tools: TOOLS,
    warm: {
      state:
        /^\/home\/agent\/\.(?:local|cache|npm|bun)$|^\/tmp\/(?:opencode|\.[^/]*\.(?:so|node))$|\/\.?opencode\/(?:node_modules|package(?:-lock)?\.json|\.gitignore)$/,
      config: /^\/home\/|\/opencode\.jsonc?$|\/\.(?:opencode|claude|agents)\//,
    },
    ignores: (path) =>
      OPENCLAW_ONLY.test(path)
        ? { kind: 'built-in', detail: `opencode does not load ${path} into a session` }
        : undefined,
    async start(environment, signal) {
      const { disk, modelUrl } = environment;
      const own = opencodeFolder();
      const place = { host: disk.hostPathOf(SETTINGS), path: SETTINGS };
      const copy = existsSync(own) ? copyFolder(own, place, { followLinks: true }) : undefined;
      const plugin = { host: disk.writeHarness('fresh-connections.js', PLUGIN), path: PLUGIN_FILE };
      environment.mount(plugin, ...(await opencodeHelpers({ signal })));
      return startAcp(
        environment,
        { settings, program, copy, defenceIn, ...adapt(own, settings.project, modelUrl) },
        signal,
      );
    },
  };
}
