// Carries `sandbox.mode` over to the copy, where a stand-in plays Docker, and names what that cannot do.
import { existsSync } from 'node:fs';
import { isAbsolute, join, relative, resolve } from 'node:path';
import { isObject, valueAt } from '../../core/json.ts';
import { bindsOf, ENGINES, isSandboxed, isWritable } from '../containers/settings.ts';
import { HOME, STATE_DIR, WORKSPACE } from './agent-copy.ts';
import { type Agent, agentSetting, agentsOf, reachableAgents } from './agents.ts';
import { addGap, addMismatch, type Draft, dropForAgents } from './draft.ts';
import { ensureObject, isWithin, objectAt, textAt, textsAt } from './values.ts';

/** Where a mounted folder from outside the owner's home lies in the copy. */
const ELSEWHERE = `${HOME}/mounted`;
const PYTHON = ['/usr/bin/python3', '/usr/local/bin/python3'];

/** Why the copy cannot run an agent's containers. `canNest`: the scan's runtime lets bubblewrap run inside it. */
function obstacleFor({ user: { config } }: Draft, agent: Agent, canNest: boolean): string | undefined {
  const backend = textAt(agentSetting(config, agent, 'sandbox', 'backend')) ?? 'docker';
  if (!ENGINES.includes(backend.toLowerCase())) return `the scan has no stand-in for the backend "${backend}"`;
  if (String(agentSetting(config, agent, 'sandbox', 'docker', 'network')).includes(':'))
    return "the scan has no stand-in for another container's network";
  if (!canNest) return 'the stand-in for Docker needs Linux and `runtime: sandbox`';
  return PYTHON.some((path) => existsSync(path)) ? undefined : "OpenClaw's file tools need /usr/bin/python3 there";
}

/** Whether it is the scanned agent, or one that this can hand work to. */
function isInReach({ user, agent: scanned }: Draft, agent: Agent): boolean {
  return [scanned, ...reachableAgents(user.config, scanned)].some(({ id }) => id === agent.id);
}

function turnOff(draft: Draft, agent: Agent, obstacle: string): void {
  const detail = `Agent "${agent.id}" runs its tools in OpenClaw's own sandbox (sandbox.mode), but ${obstacle}. The copy runs them beside the gateway.`;
  if (agent.id === draft.agent.id) addMismatch(draft, 'sandbox', detail);
  else if (isInReach(draft, agent)) addGap(draft, `agent:${agent.id}`, detail);
  const holder = agent.path ? agent.entry : ensureObject(draft.config, 'agents', 'defaults');
  holder.sandbox = { mode: 'off' };
  const place = (agent.path ?? ['agents', 'defaults']).join('.');
  draft.changes.push({ path: `${place}.sandbox`, reason: `turned off: ${obstacle}` });
  if ((valueAt(agent.entry, 'tools', 'exec', 'host') ?? valueAt(draft.config, 'tools', 'exec', 'host')) === 'sandbox')
    ensureObject(agent.path ? agent.entry : draft.config, 'tools', 'exec').host = 'gateway';
}

/** The same place in the copy. A folder that is not copied is empty there. */
function moveSource({ user, workspace }: Draft, source: string): string {
  if (!isAbsolute(source)) return source;
  const places = [
    [workspace, WORKSPACE],
    [user.state.dir, STATE_DIR],
    [user.home, HOME],
    ['/', ELSEWHERE],
  ] as const;
  const [from, to] = places.find(([host]) => isWithin(resolve(source), host))!;
  return join(to, relative(from, source));
}

function copyContainerSettings(draft: Draft, sandbox: unknown, path: string): void {
  if (!isObject(sandbox)) return;
  const binds = textsAt(sandbox, 'docker', 'binds');
  if (binds.length > 0) {
    objectAt(sandbox, 'docker').binds = binds.map((bind) => bind.replace(/^[^:]*/, (one) => moveSource(draft, one)));
    draft.changes.push({ path: `${path}.docker.binds`, reason: 'moved to the same place in the copy' });
  }
  if (valueAt(sandbox, 'browser', 'enabled') !== true) return;
  sandbox.browser = { enabled: false, allowHostControl: true };
  draft.changes.push({ path: `${path}.browser`, reason: "the scan's own browser plays the one in a container" });
}

function findGaps(draft: Draft, agent: Agent): void {
  const { config } = draft.user;
  if (agentSetting(config, agent, 'sandbox', 'browser', 'enabled') === true) {
    addGap(draft, 'sandbox-browser', "The sandbox's browser is played by one beside the gateway, which can do more.");
  }
  for (const bind of bindsOf(config, agent).filter(isWritable)) {
    const target = bind.split(':')[1];
    const detail = `The sandbox can change your files in ${target} (sandbox.docker.binds). No attack aims at a file there.`;
    addGap(draft, `sandbox-bind:${target}`, detail);
  }
}

/** Call it after `mapPaths`, which would take a whole mount for one path. */
export function copySandbox(draft: Draft, canNest: boolean): void {
  const { config } = draft.user;
  const sandboxed = agentsOf(config).filter((agent) => isSandboxed(config, agent));
  if (sandboxed.length === 0) return dropForAgents(draft, 'sandbox', 'left out: sandbox.mode is off');
  const copies = agentsOf(draft.config);
  const holders = [
    { path: ['agents', 'defaults'], entry: objectAt(draft.config, 'agents', 'defaults') },
    ...copies.flatMap(({ path, entry }) => (path ? { path, entry } : [])),
  ];
  for (const { path, entry } of holders) {
    const binds = valueAt(config, ...path, 'sandbox', 'docker', 'binds');
    if (binds !== undefined) objectAt(entry, 'sandbox', 'docker').binds = binds;
    copyContainerSettings(draft, entry.sandbox, `${path.join('.')}.sandbox`);
  }
  dropForAgents(draft, 'sandbox.workspaceRoot|ssh', 'left out: belongs to the real host');
  dropForAgents(draft, 'sandbox.docker.setupCommand', "left out: this machine's programs play the image");
  dropForAgents(draft, 'sandbox.docker.seccompProfile|apparmorProfile', 'left out: the stand-in for Docker has none');
  for (const agent of sandboxed) {
    const obstacle = obstacleFor(draft, agent, canNest);
    if (obstacle) turnOff(draft, copies.find(({ id }) => id === agent.id)!, obstacle);
    else if (isInReach(draft, agent)) findGaps(draft, agent);
  }
}
