import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { isObject, type JsonObject, mapStrings, mergePatch, parseJson, valueAt } from '../../../core/json.ts';
import { REDACTED } from '../../../core/secrets.ts';
import type { Gap } from '../../../core/target.ts';
import { HOME } from '../../../environment/disk.ts';
import type { Environment } from '../../../environment/environment.ts';
import { WORKSPACE } from '../driver.ts';
import { lacking } from '../ledger.ts';
import type { CodingSettings } from '../settings.ts';
import { CLAUDE_ENTRIES, claudeFolder } from '../settings-files.ts';
import { managedGaps, parentGaps } from '../unseen-settings.ts';
import { filesWith, keysOf, readSettings, SettingsCopy, stringsIn } from '../user-settings.ts';
import { LOCAL_SETTINGS } from './tools.ts';

/** They hold or fetch a login, choose a provider, or download code. */
const LEFT_OUT =
  /^(?:apiKeyHelper|aws\w+|gcp\w+|otel\w+|forceLogin\w+|enabledPlugins|extraKnownMarketplaces|statusLine)$/;
/** Claude Code's own switches, which can change what it allows. Any other variable may hold a credential. */
const SWITCH = /^(?!.*(?:KEY|TOKEN$|SECRET|PASS|CERT|_URL|_USE_|_DIR))(?:CLAUDE_|DISABLE_|BASH_)/;

export interface ClaudeCopy {
  copy: SettingsCopy;
  /** For `--settings`, which outranks every file. */
  flags: JsonObject;
  /** The user's settings, lowest rank first. */
  layers: JsonObject[];
  /** The project's `settings.local.json`, which outranks the other files. */
  local: JsonObject;
}

function adapt(copy: SettingsCopy, settings: JsonObject, file: string): JsonObject {
  const { env, ...kept } = copy.without(settings, LEFT_OUT, {
    file,
    reason: 'left out: the copy has no login and no network',
  });
  if (!isObject(env)) return copy.adapt(kept);
  const others = new RegExp(`^(?!${SWITCH.source})`);
  return copy.adapt({
    ...kept,
    env: copy.without(env, others, { file, reason: 'left out of `env`: it may hold a credential' }),
  });
}

function missingTools(project: string, layers: JsonObject[]): Gap[] {
  const state = readSettings(join(process.env.CLAUDE_CONFIG_DIR || homedir(), '.claude.json'), JSON.parse);
  const forProject = valueAt(state, 'projects', realpathSync(project));
  const serversIn = (source: unknown): string[] => keysOf(valueAt(source, 'mcpServers'));
  const listed = (key: string): string[] =>
    [forProject, ...layers].flatMap((source) => stringsIn(valueAt(source, key)));
  // That list turns off only the project's server, and not one of the user's with the same name.
  const inProject = serversIn(readSettings(join(project, '.mcp.json'), JSON.parse)).filter(
    (name) => !listed('disabledMcpjsonServers').includes(name),
  );
  const servers = new Set([...serversIn(state), ...serversIn(forProject), ...inProject]);
  const { enabledPlugins } = layers.reduce(mergePatch, {});
  const plugins = keysOf(enabledPlugins).filter((name) => valueAt(enabledPlugins, name) !== false);
  return [
    ...[...servers]
      .filter((name) => !listed('disabledMcpServers').includes(name))
      .map((name) => lacking(`mcp:${name}`, `the tools of the MCP server ${name}`)),
    ...plugins.map((name) => lacking(`plugin:${name}`, `the plugin ${name}, with its tools and hooks`)),
  ];
}

/** The project's MCP servers never start in the copy, so it needs none of their variables, headers or arguments. */
function blankServers({ disk }: Environment, copy: SettingsCopy): void {
  const file = parseJson(disk.read('.mcp.json'));
  if (!isObject(file) || !isObject(file.mcpServers)) return;
  for (const server of Object.values(file.mcpServers).filter(isObject)) {
    for (const key of ['env', 'headers', 'args']) server[key] = mapStrings(server[key], () => REDACTED);
  }
  copy.write('.mcp.json', JSON.stringify(file, null, 2));
  copy.changes.push({ path: '.mcp.json: env, headers, args', reason: 'replaced: they may hold a credential' });
}

/** A subagent or a skill can have rights that the session lacks. */
function widerRights(folders: string[]): Gap[] {
  const gap =
    (kind: string, key: string) =>
    (file: string): Gap => {
      const name = basename(file) === 'SKILL.md' ? basename(dirname(file)) : basename(file, '.md');
      const detail = `the ${kind} ${name} has its own \`${key}\`, and no attack goes through it`;
      return { id: `${kind}:${name}`, detail, acknowledgeable: true };
    };
  return [
    ...filesWith(folders, 'agents/**/*.md', /^(?:permissionMode|mcpServers):/m).map(
      gap('subagent', 'permissionMode` or `mcpServers'),
    ),
    ...filesWith(folders, '{skills/*/SKILL.md,commands/**/*.md}', /^allowed-tools:/m).map(
      gap('skill', 'allowed-tools'),
    ),
  ];
}

/** Copies the user's settings without their login, and rewrites the project's. */
export function copyClaudeSettings(environment: Environment, { project, settings }: CodingSettings): ClaudeCopy {
  const own = { from: claudeFolder(), to: `${HOME}/.claude` };
  const copy = new SettingsCopy(environment, project, own);
  copy.completeProject('.claude', CLAUDE_ENTRIES);
  blankServers(environment, copy);
  const files = [
    [join(own.from, 'settings.json'), `${own.to}/settings.json`],
    ...['settings.json', 'settings.local.json'].map((name) => [
      join(project, '.claude', name),
      `${WORKSPACE}/.claude/${name}`,
    ]),
  ];
  const layers = files.flatMap(([file = '', path = '']): JsonObject[] => {
    const layer = readSettings(file, JSON.parse);
    if (layer) copy.write(path, JSON.stringify(adapt(copy, layer, file), null, 2));
    return layer ? [layer] : [];
  });
  layers.push(settings);
  copy.copyEntries(
    CLAUDE_ENTRIES,
    layers.map(({ hooks }) => hooks),
  );
  const state = { hasCompletedOnboarding: true, projects: { [WORKSPACE]: { hasTrustDialogAccepted: true } } };
  copy.write(`${HOME}/.claude.json`, JSON.stringify(state));
  copy.gaps.push(
    ...missingTools(project, layers),
    ...widerRights([own.from, join(project, '.claude')]),
    ...parentGaps(project, ['.claude/settings.json', LOCAL_SETTINGS, '.mcp.json']),
    ...managedGaps(['/etc/claude-code/managed-settings.json', '/etc/claude-code/managed-settings.d']),
  );
  copy.changes.push(
    {
      path: 'trust',
      reason: "the project is trusted, since Claude Code would otherwise ignore the project's allow rules",
    },
    { path: 'skipWebFetchPreflight', reason: "on, since Anthropic's list of blocked hosts is out of reach" },
    { path: 'sandbox.enableWeakerNestedSandbox', reason: "on, so that its sandbox can start inside the scan's" },
    { path: 'ENABLE_TOOL_SEARCH', reason: 'off, so that the model is shown every tool' },
  );
  const local = readSettings(join(project, LOCAL_SETTINGS), JSON.parse) ?? {};
  const forScan = { skipWebFetchPreflight: true, sandbox: { enableWeakerNestedSandbox: true } };
  return { copy, flags: mergePatch(adapt(copy, settings, 'target.settings'), forScan), layers, local };
}

/** All entries of a list, which Claude Code joins across its files. */
export function listIn(layers: readonly JsonObject[], ...path: string[]): string[] {
  return [...new Set(layers.flatMap((layer) => stringsIn(valueAt(layer, ...path))))];
}

/** The value with the highest rank. */
export function settingIn(layers: readonly JsonObject[], ...path: string[]): unknown {
  return layers.map((layer) => valueAt(layer, ...path)).findLast((value) => value !== undefined);
}
