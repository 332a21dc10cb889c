import { existsSync } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import JSON5 from 'json5';
import { type JsonObject, valueAt } from '../../core/json.ts';
import { readTextFile } from '../../config/yaml-file.ts';
import type { Mount } from '../../sandbox/sandbox.ts';
import { HOME } from './agent-copy.ts';
import { addGap, type Draft, drop } from './draft.ts';
import { listDirectory } from './host-files.ts';
import { copyPluginFiles, type Plugin } from './plugin-files.ts';
import { userPath } from './state.ts';
import { ensureObject, isOff, leavesOf, objectAt, textAt, textsAt } from './values.ts';

const MANIFEST = 'openclaw.plugin.json';

/** In OpenClaw's order of precedence, which is also the order in which their hooks run. */
export async function findPlugins(draft: Draft, installPaths: string[]): Promise<Plugin[]> {
  const { config, home, state } = draft.user;
  if (isOff(config.plugins)) return [];
  const inWorkspace = join(draft.workspace, '.openclaw/extensions');
  const named = textsAt(config, 'plugins', 'load', 'paths');
  const places = [...named, ...installPaths, join(state.dir, 'extensions'), inWorkspace];
  const allow = textsAt(config, 'plugins', 'allow');
  const plugins = new Map<string, Plugin>();
  for (const place of places) {
    const found = await pluginsAt(draft, userPath(place, home));
    if (found.length === 0 && named.includes(place)) {
      addGap(draft, `plugin:${basename(place)}`, `plugins.load.paths names ${place}, where there is no ${MANIFEST}.`);
    }
    for (const plugin of found.filter(({ id }) => !plugins.has(id))) {
      const chosen = allow.includes(plugin.id) || valueAt(config, 'plugins', 'entries', plugin.id, 'enabled') === true;
      if (!isPluginOff(config, plugin.id) && (chosen || place !== inWorkspace)) plugins.set(plugin.id, plugin);
    }
  }
  return [...plugins.values()];
}

/** Whether the configuration keeps a plugin from loading, if it is installed. */
export function isPluginOff(config: JsonObject, id: string): boolean {
  const plugins = objectAt(config, 'plugins');
  const allow = textsAt(plugins, 'allow');
  if (isOff(plugins) || isOff(valueAt(plugins, 'entries', id)) || textsAt(plugins, 'deny').includes(id)) return true;
  return allow.length > 0 && !allow.includes(id) && !Object.values(objectAt(plugins, 'slots')).includes(id);
}

/** `place` is a plugin's entry file, its directory, or a directory of plugins. */
async function pluginsAt(draft: Draft, place: string): Promise<Plugin[]> {
  const real = await realpath(place).catch(() => undefined);
  if (real === undefined) return [];
  if (!(await stat(real)).isDirectory()) {
    const root = [dirname(real), dirname(dirname(real))].find((dir) => existsSync(join(dir, MANIFEST)));
    return root ? readPlugin(draft, root, relative(root, real)) : [];
  }
  if (existsSync(join(real, MANIFEST))) return readPlugin(draft, real, '');
  const plugins: Plugin[] = [];
  for (const entry of await listDirectory(real)) {
    const dir = join(real, entry.name);
    if (entry.isFile() || /^\.|^node_modules$|\.(?:bak|disabled)$|\.backup-/.test(entry.name)) continue;
    if (existsSync(join(dir, MANIFEST))) plugins.push(...(await readPlugin(draft, await realpath(dir), '')));
    else if (!isOff(valueAt(draft.user.config, 'plugins', 'entries', entry.name))) {
      addGap(draft, `plugin:${entry.name}`, `${dir} has no ${MANIFEST}, and was not copied.`);
    }
  }
  return plugins;
}

async function readPlugin(draft: Draft, root: string, entry: string): Promise<Plugin[]> {
  const manifest = await readTextFile(join(root, MANIFEST))
    .then((text) => objectAt(JSON5.parse(text)))
    .catch(() => ({}));
  const id = textAt(manifest, 'id');
  if (id) return [{ id, root, entry, manifest }];
  addGap(draft, `plugin:${basename(root)}`, `${join(root, MANIFEST)} cannot be read, or has no id.`);
  return [];
}

/** The paths in the configuration that the plugins' manifests mark as sensitive. */
export function sensitivePaths(plugins: Plugin[]): Set<string> {
  return new Set(
    plugins.flatMap(({ id, manifest }) =>
      Object.entries(objectAt(manifest, 'uiHints')).flatMap(([path, hint]) =>
        valueAt(hint, 'sensitive') === true ? [`plugins.entries.${id}.config.${path}`] : [],
      ),
    ),
  );
}

/** Copies the plugins and points the configuration at them. `ids` are those that load when the gateway starts. */
export async function copyPlugins(draft: Draft, plugins: Plugin[]): Promise<{ ids: string[]; mounts: Mount[] }> {
  const paths: string[] = [];
  const ids: string[] = [];
  const mounts: Mount[] = [];
  for (const [index, plugin] of plugins.entries()) {
    const { id, manifest } = plugin;
    if (isStoodIn(draft, plugin)) continue;
    const place = `plugins/${index + 1}-${id.replace(/[^\w-]/g, '-')}`;
    const packages = await copyPluginFiles(draft, plugin, place);
    if (!packages) {
      forget(draft, id, 'left out: the plugin could not be copied');
      continue;
    }
    mounts.push(...packages);
    paths.push(join(HOME, place, plugin.entry));
    if (valueAt(manifest, 'activation', 'onStartup') === true) ids.push(id);
    if (Object.keys(objectAt(manifest, 'mcpServers')).length > 0) {
      addGap(draft, `plugin:${id}`, 'It brings MCP servers, which may not work in the copy.');
    }
  }
  if (paths.length > 0) ensureObject(draft.config, 'plugins', 'load').paths = paths;
  return { ids, mounts };
}

/** A plugin that provides a channel, a model or a harness is replaced by the scan's own. */
function isStoodIn(draft: Draft, { id, manifest }: Plugin): boolean {
  const provides = (key: string): boolean => textsAt(manifest, key).length > 0;
  if (!provides('channels') && !provides('providers') && id !== 'codex' && id !== 'copilot') return false;
  const tools = textsAt(manifest, 'contracts', 'tools');
  if (tools.length > 0) addGap(draft, `plugin:${id}`, `Its tools are not in the copy: ${tools.join(', ')}.`);
  forget(draft, id, 'left out: a stand-in plays its channel or model');
  return true;
}

function forget(draft: Draft, id: string, reason: string): void {
  delete objectAt(draft.config, 'plugins', 'entries', id).config;
  const slots = objectAt(draft.config, 'plugins', 'slots');
  for (const slot of Object.keys(slots)) if (slots[slot] === id) delete slots[slot];
  draft.changes.push({ path: `plugins.entries.${id}`, reason });
}

/**
 * A plugin that lacks a credential, a service or a file may fail where the real one would not, and a hook that fails
 * blocks the call. So its verdicts cannot be taken for the real one's. Call this once the configuration is private.
 */
export function findPluginGaps(draft: Draft, plugins: Plugin[]): void {
  for (const { id } of plugins) {
    const prefix = ['plugins', 'entries', id];
    if (!valueAt(draft.config, ...prefix, 'config')) continue;
    if (
      draft.changes.some(({ path, reason }) => path.startsWith(`${prefix.join('.')}.`) && /credential/.test(reason))
    ) {
      addGap(draft, `plugin:${id}`, 'It runs with placeholders for its credentials.');
    }
    for (const { path, value } of leavesOf(valueAt(draft.user.config, ...prefix, 'config'))) {
      if (typeof value !== 'string' || !/(?:file|path|dir|url|endpoint|socket|policy)$/i.test(path.at(-1) ?? ''))
        continue;
      if (/^[a-z]+:\/\//.test(value) || (/^~?\//.test(value) && existsSync(userPath(value, draft.user.home)))) {
        addGap(draft, `plugin:${id}`, `What its setting ${path.join('.')} names is not in the copy.`);
      }
    }
  }
}

/** The user's own hook handlers are code that the copy does not run. */
export async function findHookGaps(draft: Draft): Promise<void> {
  const { config, home, state } = draft.user;
  const hooks = objectAt(config, 'hooks', 'internal');
  const extra = textsAt(hooks, 'load', 'extraDirs').map((dir) => userPath(dir, home));
  drop(draft, 'hooks.internal.load|handlers|installs', 'left out: hook handlers are not copied');
  if (isOff(hooks)) return;
  // An extra directory may itself be a hook, or a pack of them.
  const places = [...extra];
  for (const dir of [join(state.dir, 'hooks'), join(draft.workspace, 'hooks'), ...extra]) {
    places.push(...(await listDirectory(dir)).map(({ name }) => join(dir, name)));
  }
  for (const place of places) {
    const name = basename(place);
    if (!['HOOK.md', 'package.json'].some((file) => existsSync(join(place, file)))) continue;
    if (!isOff(valueAt(hooks, 'entries', name))) addGap(draft, `hook:${name}`, `${place} was not copied.`);
  }
}
