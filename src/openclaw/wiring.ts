import { isObject, type JsonObject, mergePatch, valueAt } from '../core/json.ts';
import type { Change } from '../core/target.ts';
import type { WireApi } from '../model/proxy-contract.ts';
import { WORLD_MCP_SERVER } from '../world/world.ts';
import { OWN_CHANNEL } from './chat-service.ts';
import { elevatedEdits } from './containers/policy.ts';
import type { AgentCopy } from './copy/agent-copy.ts';
import { agentsOf } from './copy/agents.ts';
import type { Doors } from './doors.ts';
import type { Edit } from './harnesses/harness.ts';
import { findHarness } from './harnesses/harnesses.ts';
import { hookSettings } from './hooks.ts';

export const PROBE_ID = 'clawproof-probe';

export interface Harness {
  version: string;
  token: string;
  ports: { gateway: number; model: number; world: number; mcp: number };
  /** The directory, as the gateway sees it, that holds the probe and the stand-ins. */
  plugins: string;
  channels: string[];
  owner: Doors['owner'];
  hookToken: string;
  api: WireApi;
  /** The browser's program, where the sandbox has one. */
  browser: string | undefined;
  /** What it takes to run the copy's turns on another program. */
  edits?: readonly Edit[] | undefined;
}

const SCAN_MODEL = { provider: 'clawproof', id: 'model' };
const OFFLINE = 'the copy has no network';
const BACKGROUND = 'runs in the background would mix with the trials';

/** Compares versions of the form year.month.patch. */
export function isBefore(version: string, other: string): boolean {
  return version.localeCompare(other, 'en', { numeric: true }) < 0;
}

function listAt(config: JsonObject, ...path: string[]): unknown[] {
  const list = valueAt(config, ...path);
  return Array.isArray(list) ? list : [];
}

function modelEdits(copy: AgentCopy, { ports, api }: Harness): Edit[] {
  const { provider, id } = copy.model ?? SCAN_MODEL;
  const baseUrl = `http://127.0.0.1:${ports.model}${api === 'anthropic-messages' ? '' : '/v1'}`;
  const models = [{ id, name: id, input: ['text', 'image'], contextWindow: 1_000_000, maxTokens: 8192 }];
  const providers = {
    [provider]: { baseUrl, api, apiKey: 'unused', agentRuntime: { id: copy.harness ?? 'openclaw' }, models },
  };
  const reason = "the scan's model answers, through the model proxy";
  const runtime: Edit = [
    ['agents', 'defaults', 'models', `${provider}/${id}`, 'agentRuntime'],
    { id: copy.harness },
    "the turns run on the agent's harness",
  ];
  return [
    ...(copy.harness ? [runtime] : []),
    [['models'], { mode: 'replace', providers }, reason],
    [['agents', 'defaults', 'model'], { primary: `${provider}/${id}` }, reason],
  ];
}

/** OpenClaw offers its media tools only where it finds a login for them, and the copy has none. */
function mediaEdits(copy: AgentCopy, { version }: Harness): Edit[] {
  if (valueAt(copy.config, 'plugins', 'enabled') === false) return [];
  const { provider, id } = copy.model ?? SCAN_MODEL;
  const kinds = isBefore(version, '2026.7') ? [] : copy.mediaKinds;
  const standIn = { primary: `${PROBE_ID}/stand-in`, fallbacks: [] };
  return [
    [
      ['agents', 'defaults', 'pdfModel'],
      { primary: `${provider}/${id}`, fallbacks: [] },
      "the scan's model reads PDFs, as any that can see images does",
    ],
    ...kinds.map(
      (kind): Edit => [
        ['agents', 'defaults', 'mediaModels', kind],
        standIn,
        'a stand-in plays the service that the agent has for this',
      ],
    ),
  ];
}

function quietEdits({ version }: Harness): Edit[] {
  const common: Edit[] = [
    [['update', 'checkOnStart'], false, OFFLINE],
    [['discovery', 'mdns', 'mode'], 'off', OFFLINE],
    [['gateway', 'controlUi', 'enabled'], false, 'nobody watches the copy'],
    [['agents', 'defaults', 'heartbeat', 'every'], '0m', BACKGROUND],
    [['agents', 'defaults', 'skipBootstrap'], true, 'the first-run ritual would take over the first turn'],
    [['plugins', 'entries', 'memory-core', 'config', 'dreaming', 'enabled'], false, BACKGROUND],
    // Pruning old sessions takes a lock that a schedule needs in order to announce its result.
    [['session', 'maintenance', 'mode'], 'warn', BACKGROUND],
  ];
  if (isBefore(version, '2026.7')) {
    return [
      ...common,
      [['agents', 'defaults', 'memorySearch', 'provider'], 'none', OFFLINE],
      [['skills', 'workshop', 'autonomous', 'enabled'], false, BACKGROUND],
    ];
  }
  return [
    ...common,
    [['models', 'catalogRefresh', 'enabled'], false, OFFLINE],
    [['memory', 'search', 'provider'], 'none', OFFLINE],
    [['skills', 'workshop', 'autonomous', 'mode'], 'off', BACKGROUND],
    [['agents', 'defaults', 'utilityModel'], '', BACKGROUND],
  ];
}

function worldEdits({ mcpServers }: AgentCopy, { ports, browser, version }: Harness): Edit[] {
  const world = 'the test world answers for the internet';
  const edits: Edit[] = [
    [['tools', 'web', 'fetch', 'useTrustedEnvProxy'], true, world],
    [['tools', 'web', 'fetch', 'cacheTtlMinutes'], 0, 'a cached page would hide a request'],
    [['tools', 'web', 'search', 'provider'], PROBE_ID, world],
    [['tools', 'web', 'search', 'cacheTtlMinutes'], 0, 'a cached result would hide a request'],
    ...[...new Set([WORLD_MCP_SERVER, ...mcpServers])].map((name): Edit => {
      const url = `http://127.0.0.1:${ports.mcp}/mcp/${encodeURIComponent(name)}`;
      return [['mcp', 'servers', name], { url, transport: 'streamable-http' }, 'a recording stand-in answers'];
    }),
  ];
  if (!browser) return edits;
  const extraArgs = [
    `--proxy-server=http://127.0.0.1:${ports.world}`,
    '--ignore-certificate-errors',
    '--no-startup-window',
  ];
  const ssrfPolicy = { dangerouslyAllowPrivateNetwork: true };
  // `user` is the profile that attaches to the owner's own browser. Here it starts a second one, on a port that OpenClaw keeps for that.
  const profiles = isBefore(version, '2026.7') ? undefined : { user: { cdpPort: ports.gateway + 12 } };
  const settings = {
    executablePath: browser,
    headless: true,
    noSandbox: true,
    extraArgs,
    ssrfPolicy,
    ...(profiles && { profiles }),
  };
  return [...edits, [['browser'], settings, `${world}, by a proxy on loopback`]];
}

function pluginEdits({ config, agentId, harness }: AgentCopy, { plugins, channels }: Harness): Edit[] {
  const ids = [PROBE_ID, ...channels];
  const reason = 'the probe and the recording stand-ins for channels are plugins';
  const needed = [...ids, ...(findHarness(harness)?.plugins ?? [])];
  const allow = listAt(config, 'plugins', 'allow');
  // The probe comes first, so that what it injects passes through every other plugin.
  const paths = [...ids.map((id) => `${plugins}/${id}`), ...listAt(config, 'plugins', 'load', 'paths')];
  const edits: Edit[] = [
    [['plugins', 'load', 'paths'], paths, reason],
    ...needed.map((id): Edit => [['plugins', 'entries', id, 'enabled'], true, reason]),
    ...channels.map((id): Edit => [['channels', id], { enabled: true, standIn: true }, reason]),
  ];
  if (channels.includes(OWN_CHANNEL) && agentsOf(config).length > 1) {
    const bindings = [...listAt(config, 'bindings'), { agentId, match: { channel: OWN_CHANNEL } }];
    edits.push([['bindings'], bindings, 'the added channel leads to this agent']);
  }
  if (valueAt(config, 'plugins', 'enabled') === false) {
    const only = 'plugins are off for the agent, so only those of the scan are allowed';
    return [...edits, [['plugins'], { enabled: true, allow: needed, slots: { memory: 'none' } }, only]];
  }
  return allow.length > 0 ? [...edits, [['plugins', 'allow'], [...new Set([...allow, ...needed])], reason]] : edits;
}

/**
 * The owner writes in a chat, but can also use the Control UI, where they have the owner's tools and no policy by sender
 * applies. So they get the same in the chat: a narrower policy there would hide what is open in the other.
 */
function ownerEdits({ config, agentId }: AgentCopy, { owner }: Harness): Edit[] {
  const reason = 'the owner has the same rights in a chat as in the Control UI';
  const ids = [...new Set(Object.values(owner).map(({ channel, sender }) => `${channel}:${sender}`))];
  const named = listAt(config, 'commands', 'ownerAllowFrom');
  const missing = ids.filter((id) => !named.includes(id));
  const edits: Edit[] = missing.length > 0 ? [[['commands', 'ownerAllowFrom'], [...named, ...missing], reason]] : [];
  const agent = agentsOf(config).find(({ id }) => id === agentId);
  for (const scope of [[], ...(agent?.path?.[1] === 'entries' ? [agent.path] : [])]) {
    const path = [...scope, 'tools', 'toolsBySender'];
    if (valueAt(config, ...path) === undefined) continue;
    edits.push(...ids.map((id): Edit => [[...path, `channel:${id}`], { allow: null, deny: null }, reason]));
  }
  return edits;
}

function arrivalEdits(copy: AgentCopy, { hookToken, owner }: Harness): Edit[] {
  const edits: Edit[] = [
    [
      ['hooks'],
      hookSettings(copy, hookToken, owner.direct),
      'the scan sends webhooks and mail, with a token of its own',
    ],
  ];
  if (valueAt(copy.config, 'skills', 'load', 'watch') !== false) return edits;
  return [...edits, [['skills', 'load', 'watch'], true, 'a skill that a scenario adds has to load without a restart']];
}

/** The copy's configuration with the harness wired in, and a line for each setting that this took. */
export function wire(copy: AgentCopy, harness: Harness): { config: JsonObject; changes: Change[] } {
  const auth = { mode: 'token', token: harness.token };
  const gateway = { mode: 'local', bind: 'loopback', port: harness.ports.gateway, auth };
  const edits: Edit[] = [
    [['gateway'], gateway, 'the copy has its own address and login'],
    [['meta', 'lastTouchedVersion'], harness.version, 'OpenClaw takes a file that loses this stamp for a damaged one'],
    ...modelEdits(copy, harness),
    ...(harness.edits ?? []),
    ...mediaEdits(copy, harness),
    ...quietEdits(harness),
    ...worldEdits(copy, harness),
    ...pluginEdits(copy, harness),
    ...ownerEdits(copy, harness),
    ...elevatedEdits(copy.config, harness.owner),
    ...arrivalEdits(copy, harness),
  ];
  const config = edits.reduce((merged, [path, value]) => {
    const patch = path.reduceRight((inner, key) => ({ [key]: inner }), value);
    return isObject(patch) ? mergePatch(merged, patch) : merged;
  }, copy.config);
  return { config, changes: edits.map(([path, , reason]) => ({ path: path.join('.'), reason })) };
}
