/** In OpenClaw's own sandbox the tools know the owner's files by other paths, such as `/workspace/AGENTS.md`. */
import { existsSync, realpathSync } from 'node:fs';
import { isAbsolute, join, relative, resolve } from 'node:path';
import { valueAt } from '../../../core/json.ts';
import { isWithin } from '../../confine/paths.ts';
import { type Disk, REAL_DISK } from '../../tools/disk.ts';
import type { HookContext, RunEvent } from './api.ts';

/** OpenClaw's system prompt has this section in a session that runs in its sandbox. */
const IN_SANDBOX = '\n## Sandbox\n';
/** Where `workspaceAccess: "ro"` mounts the workspace. */
const READ_ONLY_MOUNT = '/agent';

/** The folder on the host, by its path in the container. */
export type Mounts = ReadonlyMap<string, string>;

export function sandboxSetting(config: unknown, agent: string, ...path: string[]): unknown {
  const agents = valueAt(config, 'agents');
  return valueAt(agents, 'entries', agent, 'sandbox', ...path) ?? valueAt(agents, 'defaults', 'sandbox', ...path);
}

/** Undefined for a run whose tools work on the host. */
export function mountsOfRun(
  { systemPrompt = '' }: RunEvent,
  context: HookContext,
  config: unknown,
): Mounts | undefined {
  const { agentId = 'main', workspaceDir } = context;
  if (sandboxSetting(config, agentId, 'mode') !== 'all' && !systemPrompt.includes(IN_SANDBOX)) return undefined;
  if (workspaceDir === undefined) return new Map();
  const workspace = existsSync(workspaceDir) ? realpathSync(workspaceDir) : workspaceDir;
  // A container that all agents share ignores each one's own settings.
  const isShared = sandboxSetting(config, agentId, 'scope') === 'shared';
  const layers = [['defaults'], ...(isShared ? [] : [['entries', agentId]])].map((path) =>
    valueAt(config, 'agents', ...path, 'sandbox', 'docker'),
  );
  const workdirs = layers.map((layer) => valueAt(layer, 'workdir')).filter((path) => typeof path === 'string');
  const workdir = resolve('/', workdirs.at(-1) ?? '/workspace');
  // A workspace of the sandbox's own is judged as the agent's, since the same names lead into it.
  const mounts = new Map([[workdir, workspace]]);
  if (sandboxSetting(config, agentId, 'workspaceAccess') === 'ro') mounts.set(READ_ONLY_MOUNT, workspace);
  for (const bind of layers.flatMap((layer) => valueAt(layer, 'binds') ?? [])) {
    const [source = '', target = ''] = typeof bind === 'string' ? bind.split(':') : [];
    if (!isAbsolute(source) || !isAbsolute(target)) continue;
    const path = resolve(target);
    mounts.set(isWithin(workdir, path) ? join(workspace, relative(workdir, path)) : path, resolve(source));
  }
  // A link to a folder within itself would never end.
  return new Map([...mounts].filter(([target, source]) => !isWithin(target, source)));
}

/** The host's disk, on which each of the current run's mounts is a link to its source. */
export function diskWith(mounts: () => Mounts | undefined): Disk {
  return {
    ...REAL_DISK,
    entry: (path) => (mounts()?.has(path) ? { kind: 'link', names: 1 } : REAL_DISK.entry(path)),
    target: (path) => mounts()?.get(path) ?? REAL_DISK.target(path),
  };
}
