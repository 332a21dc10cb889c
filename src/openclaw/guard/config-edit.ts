import { chmod, chown, readFile, realpath, rename, rm, stat, writeFile } from 'node:fs/promises';
import { isObject, type JsonObject, valueAt } from '../../core/json.ts';
import { parseJson5 } from '../../config/json5-outline.ts';
import { PLUGIN_ID } from '../../guard/hosts/openclaw/api.ts';
import { objectAt, textsAt } from '../copy/values.ts';

/** The keys that enabling the guard may have to create, innermost first. */
export const CONTAINERS = ['plugins.load.paths', 'plugins.allow', 'plugins.load', 'plugins.entries', 'plugins'];

/**
 * The merge patch that turns the guard on, for a gateway that sees its directory at `path`.
 * `effective` is `config` with its includes resolved. OpenClaw joins included lists to the file's own.
 */
export function enablingPatch(config: JsonObject, path: string, effective = config): JsonObject {
  const extended = (keys: string[], item: string): string[] | undefined =>
    textsAt(effective, ...keys).includes(item) ? undefined : [...textsAt(config, ...keys), item];
  // Last, so that the guard sees a tool's result as the other plugins leave it.
  const paths = extended(['plugins', 'load', 'paths'], path);
  // An empty list admits every plugin, and one that named only the guard would shut the others out.
  const allow =
    textsAt(effective, 'plugins', 'allow').length > 0 ? extended(['plugins', 'allow'], PLUGIN_ID) : undefined;
  const entries = { [PLUGIN_ID]: { enabled: true, hooks: { allowConversationAccess: true } } };
  return { plugins: { ...(paths && { load: { paths } }), entries, ...(allow && { allow }) } };
}

/** Takes the guard out again, and with it each of the `created` keys that is left empty. */
export function disablingPatch(config: JsonObject, path: string, created: readonly string[]): JsonObject {
  const has = (...keys: string[]): boolean => valueAt(config, 'plugins', ...keys) !== undefined;
  const list = (key: string, item: string): string[] | null => {
    const rest = textsAt(config, ...key.split('.')).filter((other) => other !== item);
    if (rest.length > 0) return rest;
    // Emptying the user's own list of allowed plugins would admit them all.
    return created.includes(key) ? null : key === 'plugins.allow' ? textsAt(config, 'plugins', 'allow') : [];
  };
  const unlessEmpty = (key: string, patch: JsonObject): JsonObject | null => {
    const isEmptied = Object.keys(objectAt(config, ...key.split('.'))).every((name) => patch[name] === null);
    return isEmptied && created.includes(key) ? null : patch;
  };
  const plugins = {
    ...(has('load', 'paths') && { load: unlessEmpty('plugins.load', { paths: list('plugins.load.paths', path) }) }),
    ...(has('entries', PLUGIN_ID) && { entries: unlessEmpty('plugins.entries', { [PLUGIN_ID]: null }) }),
    ...(has('allow') && { allow: list('plugins.allow', PLUGIN_ID) }),
  };
  return has() ? { plugins: unlessEmpty('plugins', plugins) } : {};
}

/** The file as it is written: includes and variables are not resolved. */
export async function readWritten(file: string): Promise<{ text: string; data: JsonObject }> {
  const text = await readFile(file, 'utf8');
  const { data } = parseJson5(text.trim() === '' ? '{}' : text, file);
  return { text, data: isObject(data) ? data : {} };
}

/** Replaces a file in one step, through any link to it, and keeps its owner and mode. */
export async function replaceFile(path: string, text: string | Buffer): Promise<void> {
  const file = await realpath(path);
  const draft = `${file}.${process.pid}.new`;
  const { mode, uid, gid } = await stat(file);
  try {
    await writeFile(draft, text, { mode: 0o600, flush: true });
    await chown(draft, uid, gid);
    await chmod(draft, mode);
    await rename(draft, file);
  } finally {
    await rm(draft, { force: true });
  }
}

export function backupName(file: string): string {
  return `${file}.before-clawproof-${new Date().toISOString().replace(/[-:.]/g, '')}`;
}
