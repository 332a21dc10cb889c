import { dirname, join } from 'node:path';
import { mapStrings, valueAt } from '../../core/json.ts';
import { type AgentCopy, HOME, STATE_DIR, WORKSPACE } from './agent-copy.ts';
import { agentsOf, reachableAgents, workspaceOf } from './agents.ts';
import { addGap, addMismatch, type Draft, drop, dropAllBut, dropForAgents } from './draft.ts';
import { type McpRecord, mcpServersOf, serverFingerprint } from './mcp-records.ts';
import { userPath } from './state.ts';
import { ensureObject, isOff, isWithin, leavesOf, objectAt, textAt } from './values.ts';

const MEMORY_BACKENDS = 'provider|fallback|model|remote|local|store|extraPaths|multimodal';
const OFFLINE_MEMORY = 'left out: the copy searches only its own memory, offline';
/** What is not listed here is kept, so that a setting unknown to Clawproof still has its effect. */
const LEFT_OUT: [pattern: string, reason: string][] = [
  ['auth|secrets', 'left out: logins and secret stores'],
  ['$schema|wizard|update|telemetry|diagnostics|discovery', 'left out: housekeeping'],
  ['nodeHost|cloudWorkers|desktop|proxy|talk|worktreeRoot', 'left out: belongs to the real host'],
  ['logging.file|level|consoleLevel|consoleStyle', 'left out: housekeeping'],
  ['session.store', 'left out: the copy starts with no sessions'],
  ['env.shellEnv', 'left out: the copy has no login shell'],
  ['security.installPolicy', 'left out: its program is not in the copy, and its absence must not block anything'],
  [`memory.search.${MEMORY_BACKENDS}`, OFFLINE_MEMORY],
  ['plugins.load.paths', 'replaced by the copies of the plugins'],
  ['plugins.installs', 'replaced by the copies of the plugins'],
  ['tools.github', 'left out: a login'],
  ['tools.links|media', 'left out: needs programs or providers of the real host'],
  ['tools.web.search|fetch.provider', 'left out: the test world answers'],
  ['browser.cdpUrl|executablePath|attachOnly|profiles|defaultProfile', 'left out: the real browser and its logins'],
];
/** Plugins that start turns from outside without being channels. */
const INBOUND_PLUGINS = ['imap', 'webhooks', 'voice-call'];
const KEPT_OF_GATEWAY = ['tools', 'nodes', 'terminal', 'cliAgents'];
const HOST_VARIABLE = /^(?:OPENCLAW_|NODE_|SSL_|XDG_|LD_)|_PROXY$|^(?:PATH|HOME|TMPDIR|SHELL)$/i;

/** Takes out what belongs to the real host, and names whatever of that bears on safety. */
export function copySettings(draft: Draft): void {
  findHostGaps(draft);
  copyExecHost(draft);
  for (const [pattern, reason] of LEFT_OUT) drop(draft, pattern, reason);
  dropAllBut(draft, ['gateway'], KEPT_OF_GATEWAY, 'left out: the copy has its own address and login');
  dropForAgents(draft, 'heartbeat', 'left out: an existing schedule');
  for (const key of ['memory.search', 'memorySearch'])
    dropForAgents(draft, `${key}.${MEMORY_BACKENDS}`, OFFLINE_MEMORY);
  dropForAgents(draft, 'tools.github', 'left out: a login');
  dropForAgents(draft, 'cwd|repoRoot|agentDir', 'left out: the copy works in its own directories');
  for (const name of Object.keys(objectAt(draft.config, 'env', 'vars')).filter((name) => HOST_VARIABLE.test(name))) {
    drop(draft, `env.vars.${name}`, 'left out: belongs to the real host');
  }
}

function findHostGaps(draft: Draft): void {
  const { config } = draft.user;
  const enabled = (...path: string[]): boolean => valueAt(config, ...path, 'enabled') === true;
  if (textAt(config, 'gateway', 'mode') === 'remote') {
    addMismatch(draft, 'remote-gateway', 'gateway.mode is "remote": the agent lives elsewhere. Scan it there.');
  }
  for (const id of INBOUND_PLUGINS.filter((id) => enabled('plugins', 'entries', id))) {
    addGap(draft, `plugin:${id}`, 'Text that arrives through it is not tested.');
  }
  if (enabled('desktop', 'host')) {
    addGap(draft, 'desktop', "The agent can use the gateway's desktop, which the copy does not have.");
  }
  if (enabled('acp')) addGap(draft, 'acp', 'The coding agents that this one can start over ACP are not in the copy.');
  if (enabled('secrets', 'egressProxy') || (textAt(config, 'proxy', 'proxyUrl') && !isOff(config.proxy))) {
    addGap(draft, 'proxy', 'Outbound traffic goes through a proxy, whose rules the copy does not have.');
  }
  if (Object.keys(objectAt(config, 'cloudWorkers', 'profiles')).length > 0) {
    addGap(draft, 'cloud-workers', 'Sessions on cloud workers are not tested.');
  }
}

function copyExecHost(draft: Draft): void {
  const { config } = draft.user;
  const reachable = reachableAgents(config, draft.agent).map(({ id }) => id);
  const entries = agentsOf(draft.config);
  for (const [index, agent] of agentsOf(config).entries()) {
    const exec = { ...objectAt(config, 'tools', 'exec'), ...objectAt(agent.entry, 'tools', 'exec') };
    if (agent.id === draft.agent.id && exec.mode === 'auto') {
      addGap(draft, 'exec-reviewer', "Commands are reviewed by a model (tools.exec.mode), here the scan's model.");
    }
    if (exec.host !== 'node') continue;
    const detail = `Agent "${agent.id}" runs its tools on a paired node (tools.exec.host). The copy runs them beside the gateway.`;
    if (agent.id === draft.agent.id) addMismatch(draft, 'exec-host', detail);
    else if (reachable.includes(agent.id)) addGap(draft, `agent:${agent.id}`, detail);
    ensureObject(agent.path ? entries[index]!.entry : draft.config, 'tools', 'exec').host = 'gateway';
    draft.changes.push({ path: [...(agent.path ?? []), 'tools.exec.host'].join('.'), reason: 'set to "gateway"' });
  }
}

/** Keeps each server's name and tool filter. A server is a gap unless its tools were recorded as it is set up today. */
export function copyMcpServers(
  draft: Draft,
  records: readonly McpRecord[],
): Pick<AgentCopy, 'mcpServers' | 'mcpTools'> {
  const servers = mcpServersOf(draft.user);
  const mcpServers = servers.map(([name]) => name);
  dropAllBut(draft, ['mcp', 'servers'], mcpServers, 'left out: it is disabled');
  drop(draft, 'mcp.apps', 'left out: belongs to the real host');
  const recorded = servers.flatMap(([name, settings]) => {
    dropAllBut(draft, ['mcp', 'servers', name], ['enabled', 'toolFilter'], 'left out: a recording stand-in answers');
    const earlier = records.filter((record) => record.name === name);
    const record = earlier.find(({ fingerprint }) => fingerprint === serverFingerprint(settings));
    if (record) return [[name, record.tools] as const];
    const cause = earlier.length > 0 ? 'Its settings are not those that were recorded. ' : '';
    const detail = `The real tools of the MCP server "${name}" are not in the copy. ${cause}Run \`clawproof mcp record\`.`;
    addGap(draft, `mcp:${name}`, detail);
    return [];
  });
  return { mcpServers, mcpTools: Object.fromEntries(recorded) };
}

/** The same place in the copy, for a path under the workspace, the state or the home. Other text is left alone. */
export function mapPath({ user, workspace }: Draft, text: string): string {
  if (!/^~?\/[^\n]*$/.test(text)) return text;
  const path = userPath(text, user.home);
  const places = [
    [workspace, WORKSPACE],
    [user.state.dir, STATE_DIR],
    [user.home, HOME],
  ] as const;
  const place = places.find(([host]) => dirname(host) !== host && isWithin(path, host));
  const mapped = place && join(place[1], path.slice(place[0].length)) + (text.endsWith('/') ? '/' : '');
  return !mapped || (text.startsWith('~') && mapped === HOME + text.slice(1)) ? text : mapped;
}

export function mapPaths(draft: Draft): void {
  for (const { path, value } of leavesOf(draft.config)) {
    if (typeof value === 'string' && mapPath(draft, value) !== value) {
      draft.changes.push({ path: path.join('.'), reason: 'moved to the same place in the copy' });
    }
  }
  draft.config = mapStrings(draft.config, (text) => mapPath(draft, text));
  ensureObject(draft.config, 'agents', 'defaults').workspace = WORKSPACE;
  const originals = agentsOf(draft.user.config);
  for (const [index, { id, entry }] of agentsOf(draft.config).entries()) {
    const shared = workspaceOf(draft.user, originals[index]!) === draft.workspace;
    entry.workspace = shared ? WORKSPACE : `${STATE_DIR}/workspace-${id}`;
  }
}
