import { isObject, type JsonObject } from '../../core/json.ts';
import { agentsOf, workspaceOf } from './agents.ts';
import { collectCredentials, looksRandom, replaceInCode } from './credentials.ts';
import type { Draft } from './draft.ts';
import { findPlugins, sensitivePaths } from './plugins.ts';
import { isCredential, noteConfigSecrets } from './private-config.ts';
import { readStoredState } from './stored-state.ts';
import type { UserConfig } from './user-config.ts';

/** Sections of free text, which no migration reads and in which a credential can have any name and look. */
const FREE_TEXT = ['env', 'args', 'headers', 'command'];
const MARK = /(?:https:\/\/masked\.example\/)?masked-(\d+)-value/g;
/** Masked numbers count up from here, far from any setting's value. */
const FIRST_NUMBER = 987_654_321_000;

export interface MaskedConfig {
  config: JsonObject;
  /** Puts the real values back, wherever their marks have moved to. */
  unmask(config: JsonObject): JsonObject;
}

function mapLeaves(value: unknown, rewrite: (leaf: unknown, path: string[]) => unknown, path: string[] = []): unknown {
  if (Array.isArray(value))
    return value.map((item: unknown, index) => mapLeaves(item, rewrite, [...path, String(index)]));
  if (!isObject(value)) return rewrite(value, path);
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [String(rewrite(key, [])), mapLeaves(item, rewrite, [...path, key])]),
  );
}

/** Learns the credentials as a copy of each agent would. */
async function learnCredentials(user: UserConfig): Promise<{ draft: Draft; declared: Set<string> }> {
  const secrets = new Set<string>();
  const drafts = agentsOf(user.config).map((agent): Draft => {
    const blank = { config: {}, files: new Map(), changes: [], gaps: [] };
    return { user, agent, workspace: workspaceOf(user, agent), secrets, ...blank };
  });
  const [draft] = drafts as [Draft];
  const { installPaths } = await readStoredState(draft);
  const declared = sensitivePaths((await Promise.all(drafts.map((one) => findPlugins(one, installPaths)))).flat());
  await collectCredentials(draft);
  await noteConfigSecrets(draft, declared);
  return { draft, declared };
}

/**
 * The whole configuration, with a numbered mark in place of each value that is or may be a credential. It can hide more
 * than a copy does, since the values come back.
 */
export async function maskConfig(user: UserConfig): Promise<MaskedConfig> {
  const { draft, declared } = await learnCredentials(user);
  const hidden: unknown[] = [];
  const numberOf = (value: unknown): number =>
    hidden.includes(value) ? hidden.indexOf(value) : hidden.push(value) - 1;
  const mayBeCredential = (text: string, path: string[]): boolean => {
    if (replaceInCode(draft, text) !== text || text.search(MARK) >= 0) return true;
    // Migrations read the names of senders and models, however odd they look. A key has no path.
    if (path.length === 0) return false;
    if (isCredential(path, text, declared) || path.some((key) => FREE_TEXT.includes(key))) return true;
    return /\S\s+\S|:\/\/.*[@?#]/.test(text) || (looksRandom(text) && !path.some((key) => /model$/i.test(key)));
  };
  const mask = (leaf: unknown, path: string[]): unknown => {
    if (typeof leaf === 'number') return isCredential(path, leaf, declared) ? FIRST_NUMBER + numberOf(leaf) : leaf;
    if (typeof leaf !== 'string' || leaf === '' || !mayBeCredential(leaf, path)) return leaf;
    return `${/^https?:\/\//.test(leaf) ? 'https://masked.example/' : ''}masked-${numberOf(leaf)}-value`;
  };
  const unmask = (leaf: unknown): unknown => {
    if (typeof leaf === 'string') return leaf.replace(MARK, (_mark, index: string) => String(hidden[Number(index)]));
    const number = typeof leaf === 'number' ? hidden[leaf - FIRST_NUMBER] : undefined;
    return typeof number === 'number' ? number : leaf;
  };
  return {
    config: mapLeaves(user.config, mask) as JsonObject,
    unmask: (config) => mapLeaves(config, unmask) as JsonObject,
  };
}
