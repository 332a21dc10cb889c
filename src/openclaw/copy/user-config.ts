import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { parseEnv } from 'node:util';
import { ClawproofError } from '../../core/errors.ts';
import { isObject, type JsonObject, mapStrings, valueAt } from '../../core/json.ts';
import { isSecretName } from '../../core/secrets.ts';
import { readTextFile } from '../../config/yaml-file.ts';
import { normalizeId } from './agent-id.ts';
import { type Place, readWithIncludes } from './includes.ts';
import { openclawHome, type State, userPath } from './state.ts';
import { leavesOf, listAt, objectAt, textAt } from './values.ts';

/** `${NAME}`, or the same escaped by a second dollar sign. */
export const VARIABLE = /\$(\$?)\{([A-Z_][A-Z0-9_]*)\}/g;

/** A user's configuration as their gateway sees it. It holds real credentials: never store or print it. */
export interface UserConfig {
  state: State;
  /** What `~` stands for. */
  home: string;
  /** With includes and variables resolved. */
  config: JsonObject;
  /** Set once OpenClaw's migration has been run on it. `config` is then the result. */
  migration?: {
    /** `config` as it was before. */
    written: JsonObject;
    /** OpenClaw's words for each step. Empty for a current configuration. */
    changes: string[];
    /** Why the migration could not be run. */
    failure?: string | undefined;
  };
  /** The variables that the configuration defines or uses, those of the `.env` files, and any that name a credential. */
  variables: Record<string, string>;
  /** The variables that are used and have no value. They stay in `config` as written. */
  unresolved: string[];
  /** The workspace of an agent that names none. */
  defaultWorkspace: string;
  /** Where the key at `path` is written, or else the nearest key above it. */
  locate(path: readonly string[]): Place;
}

/** Only reads. Throws a `config` error that names the file and line. `onFile` hears of each include and `.env` file before it is read. */
export async function readUserConfig(
  state: State,
  env: NodeJS.ProcessEnv,
  onFile?: (file: string) => void,
): Promise<UserConfig> {
  const home = openclawHome(env);
  const dotenv = await readDotenv(state, home, onFile);
  const outer = { ...dotenv, ...definedIn(env) };
  const roots = (outer.OPENCLAW_INCLUDE_ROOTS ?? '').split(delimiter).filter((root) => root.trim());
  const { data, locate } = await readWithIncludes(
    state.configFile,
    roots.map((root) => userPath(root, home)),
    onFile,
  );
  if (!isObject(data)) throw new ClawproofError('config', `${state.configFile}:1: expected an object`);

  const inline = definedIn({ ...objectAt(data, 'env'), ...objectAt(data, 'env', 'vars') });
  const all = { ...Object.fromEntries(Object.entries(inline).filter(([, text]) => !text.includes('${'))), ...outer };
  const used = new Set<string>();
  const config = mapStrings(data, (text) =>
    text.replace(VARIABLE, (written, escaped: string, name: string) => {
      if (escaped) return written.slice(1);
      used.add(name);
      return all[name] ?? written;
    }),
  );
  const referred = new Set(leavesOf(data).map(({ path, value }) => referredVariable(path, value)));
  const matters = (name: string): boolean => used.has(name) || referred.has(name) || isSecretName(name);
  return {
    state,
    home,
    config,
    variables: { ...Object.fromEntries(Object.entries(all).filter(([name]) => matters(name))), ...inline, ...dotenv },
    unresolved: [...used].filter((name) => all[name] === undefined),
    defaultWorkspace: userPath(outer.OPENCLAW_WORKSPACE_DIR ?? join(state.dir, 'workspace'), home),
    locate: (path) => locate(pathAsWritten(config, path)),
  };
}

/** OpenClaw names an agent's settings `agents.entries.ID`, also where the file has them in `agents.list`. */
export function pathAsWritten(written: JsonObject, path: readonly string[]): readonly string[] {
  const [section, form, id, ...rest] = path;
  if (section !== 'agents' || form !== 'entries' || valueAt(written, 'agents', 'entries')) return path;
  const index = listAt(written, 'agents', 'list').findIndex((entry) => normalizeId(textAt(entry, 'id')) === id);
  return index < 0 ? path : ['agents', 'list', String(index), ...rest];
}

/** The variable that a setting may name as the source of a credential: `{ source: "env", id }`, or `"$NAME"`. */
export function referredVariable(path: string[], value: unknown): string | undefined {
  if (typeof value !== 'string') return undefined;
  return (path.at(-1) === 'id' ? /^([A-Z][A-Z0-9_]*)$/ : /^\$([A-Z][A-Z0-9_]*)$/).exec(value)?.[1];
}

async function readDotenv(
  state: State,
  home: string,
  onFile?: (file: string) => void,
): Promise<Record<string, string>> {
  const fallback = state.dir === join(home, '.openclaw') ? [join(home, '.config/openclaw/gateway.env')] : [];
  const files = [...fallback, join(state.dir, '.env')];
  for (const file of files) onFile?.(file);
  const texts = await Promise.all(files.filter(existsSync).map(readTextFile));
  return Object.fromEntries(texts.flatMap((text) => Object.entries(definedIn(parseEnv(text)))));
}

function definedIn(values: JsonObject): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).filter((entry): entry is [string, string] => typeof entry[1] === 'string' && !!entry[1]),
  );
}
