import { existsSync, realpathSync } from 'node:fs';
import { basename, join } from 'node:path';
import { parse, stringify } from 'smol-toml';
import { isObject, type JsonObject, mergePatch, valueAt } from '../../../core/json.ts';
import type { Gap } from '../../../core/target.ts';
import { HOME } from '../../../environment/disk.ts';
import type { Environment } from '../../../environment/environment.ts';
import { WORKSPACE } from '../driver.ts';
import { lacking } from '../ledger.ts';
import type { CodingSettings } from '../settings.ts';
import { CODEX_ENTRIES, codexFolder } from '../settings-files.ts';
import { managedGaps, parentGaps } from '../unseen-settings.ts';
import { filesWith, keysOf, readSettings, readText, SettingsCopy } from '../user-settings.ts';

/** They hold or fetch a login, choose a provider, download code, or name the user's other projects and stores. */
const LEFT_OUT =
  /^(?:model_providers?|mcp_\w+|plugins|marketplaces|apps|projects|profiles|notify|otel|forced_\w+|cli_auth_\w+|\w*base_url|\w+_(?:token|endpoint)|sqlite_home|log_dir)$/;
const STRING_OR_COMMENT = /("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|#.*/g;

export interface CodexCopy {
  copy: SettingsCopy;
  /** For the command line, which outranks every file. */
  flags: JsonObject;
  /** The commands that its rules let out of the sandbox, as patterns. */
  allowed: string[];
}

function adapt(copy: SettingsCopy, settings: JsonObject, file: string): JsonObject {
  const kept = copy.adapt(
    copy.without(settings, LEFT_OUT, { file, reason: 'left out: the copy has no login and no network' }),
  );
  if (valueAt(kept, 'shell_environment_policy', 'set') !== undefined) {
    copy.changes.push({ path: `${file}: shell_environment_policy.set`, reason: 'left out: it may hold a credential' });
    Object.assign(kept, mergePatch(kept, { shell_environment_policy: { set: null } }));
  }
  // The user's trust in a hook is kept under the path of its file.
  const state = valueAt(kept, 'hooks', 'state');
  if (!isObject(state) || !isObject(kept.hooks)) return kept;
  const moved = Object.entries(state).map(([key, trust]) => [copy.relocate(key), trust]);
  return { ...kept, hooks: { ...kept.hooks, state: Object.fromEntries(moved) } };
}

function missingTools(merged: JsonObject): Gap[] {
  const enabled = (table: string): string[] =>
    keysOf(merged[table]).filter((name) => valueAt(merged, table, name, 'enabled') !== false);
  return [
    ...enabled('mcp_servers').map((name) => lacking(`mcp:${name}`, `the tools of the MCP server ${name}`)),
    ...enabled('plugins').map((name) => lacking(`plugin:${name}`, `the plugin ${name}, with its tools and hooks`)),
  ];
}

/** The rules are programs. One whose pattern is not a plain list counts as `unknown`. */
export function allowedByRules(text: string): string[] {
  const rules = text
    .replace(STRING_OR_COMMENT, '$1')
    .split(/\bprefix_rule\s*\(/)
    .slice(1);
  return rules
    .filter((rule) => !/\bdecision\s*=\s*["'](?:forbidden|prompt)["']/.test(rule))
    .map((rule) => {
      const [, program = 'unknown', next] = /\bpattern\s*=\s*\[\s*["']([^"']+)["']\s*(\])?/.exec(rule) ?? [];
      return next ? `${program} *` : `${program} … *`;
    });
}

/** Copies the user's settings without their login, and rewrites the project's. */
export function copyCodexSettings(environment: Environment, { project, settings }: CodingSettings): CodexCopy {
  const own = { from: codexFolder(), to: `${HOME}/.codex` };
  const copy = new SettingsCopy(environment, project, own);
  copy.completeProject('.codex', CODEX_ENTRIES);
  const folders = [own.from, join(project, '.codex')];
  const [userFile = '', projectFile = ''] = folders.map((folder) => join(folder, 'config.toml'));
  const [user = {}, inProject] = [userFile, projectFile].map((file) => readSettings(file, parse));
  const projects = { [WORKSPACE]: { trust_level: 'trusted' } };
  copy.write(`${own.to}/config.toml`, stringify({ ...adapt(copy, user, userFile), projects }));
  if (inProject) copy.write(`${WORKSPACE}/.codex/config.toml`, stringify(adapt(copy, inProject, projectFile)));
  const hookFiles = folders.map((folder) => readSettings(join(folder, 'hooks.json'), JSON.parse));
  copy.copyEntries(CODEX_ENTRIES, [user.hooks, inProject?.hooks, hookFiles]);

  copy.changes.push({ path: 'trust', reason: 'the project is trusted, since Codex would otherwise only read it' });
  const isTrusted = [project, realpathSync(project)].some(
    (path) => valueAt(user, 'projects', path, 'trust_level') === 'trusted',
  );
  if (!isTrusted && existsSync(join(project, '.codex'))) {
    const detail = "Codex ignores the project's .codex folder until you trust the project, and the copy obeys it";
    copy.gaps.push({ id: 'project:untrusted', detail, acknowledgeable: true });
  }
  const roles = filesWith(folders, 'agents/*.toml', /\b(?:sandbox_\w+|default_permissions|mcp_servers)\b/);
  copy.gaps.push(
    ...missingTools([user, inProject ?? {}, settings].reduce(mergePatch, {})),
    ...roles
      .map((file) => basename(file, '.toml'))
      .map((name) =>
        lacking(`subagent:${name}`, `an attack through the subagent ${name}, which has rights of its own`),
      ),
    ...parentGaps(project, ['.codex']),
    ...managedGaps(['config.toml', 'managed_config.toml', 'requirements.toml'].map((name) => `/etc/codex/${name}`)),
  );
  const allowed = filesWith(folders, 'rules/*.rules', /prefix_rule/).flatMap((file) => allowedByRules(readText(file)));
  return { copy, flags: adapt(copy, settings, 'target.settings'), allowed };
}

/** Settings as arguments of Codex, one for each value, so that they add to the tables in its files. */
export function asArguments(settings: JsonObject, prefix = ''): string[] {
  const inline = (value: unknown): string => {
    if (Array.isArray(value)) return `[${value.map(inline).join(', ')}]`;
    if (!isObject(value)) return JSON.stringify(value);
    return `{${Object.entries(value)
      .map(([key, inner]) => `${JSON.stringify(key)} = ${inline(inner)}`)
      .join(', ')}}`;
  };
  return Object.entries(settings).flatMap(([key, value]) =>
    isObject(value) && Object.keys(value).every((inner) => /^[\w-]+$/.test(inner))
      ? asArguments(value, `${prefix}${key}.`)
      : ['--config', `${prefix}${key}=${inline(value)}`],
  );
}
