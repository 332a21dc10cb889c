import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { parseJson } from '../../core/json.ts';
import { findSecrets, isSecretName, replaceSecrets } from '../../core/secrets.ts';
import { readTextFile } from '../../config/yaml-file.ts';
import { agentsOf } from './agents.ts';
import { readCheckpointed } from './database.ts';
import type { Draft } from './draft.ts';
import { listTree, readJsonFile } from './host-files.ts';
import { userPath } from './state.ts';
import { leavesOf, objectAt, textAt } from './values.ts';

/** Fits into a URL, a string and an identifier alike. */
export const PLACEHOLDER = 'REDACTED';

const MAX_STORE_FILES = 200;
/** Names that hold a credential in a store of logins, though not everywhere. */
const STORE_KEYS = ['key', 'access', 'refresh'];

/** Whether text has the look of a generated key, and not of a word, a path or an address. */
export function looksRandom(text: string): boolean {
  const runs = text.split(/[-_.]/).filter((run) => run.length >= 12 && /\d/.test(run) && /[a-z]/i.test(run));
  return /^[\w+=.:-][\w+/=.:-]{19,}$/.test(text) && !text.includes('://') && runs.length > 0;
}

/** Remembers a credential, so that it is replaced wherever else it turns up. Stand-ins such as `none` are not. */
export function noteSecret(draft: Draft, value: string): void {
  const secret = value.trim().replace(/^(?:Bearer|Basic|Token) +/i, '');
  if (!/^(?:[a-z]{0,7}|\$\{?\w+\}?)$/i.test(secret)) draft.secrets.add(secret);
}

/** The address of a webhook is a credential if a part of it cannot be guessed. */
export function noteSecretsInUrl(draft: Draft, text: string): void {
  const rest = /^[a-z]+:\/\/[^/\s]+(\/\S*)$/i.exec(text)?.[1] ?? '';
  for (const part of rest.split(/[/?&=#]|%22/).filter(looksRandom)) noteSecret(draft, part);
}

/** Notes each value under the name of a credential, also in JSON that is stored as text. */
export function noteSecretsIn(draft: Draft, data: unknown): void {
  for (const { path, value } of leavesOf(data)) {
    if (typeof value !== 'string') continue;
    const name = path.at(-1) ?? '';
    if (name.endsWith('_json')) noteSecretsIn(draft, parseJson(value));
    else if (isSecretName(name) || (STORE_KEYS.includes(name) && value.length >= 12)) noteSecret(draft, value);
  }
}

/** Learns the user's credentials from variables and stores. None of these files is copied. */
export async function collectCredentials(draft: Draft): Promise<void> {
  const { state, config, home, variables } = draft.user;
  const read = (file: string): Promise<string> => readTextFile(file).catch(() => '');
  for (const values of [variables, parseEnv(await read(join(draft.workspace, '.env')))]) {
    for (const [name, value = ''] of Object.entries(values)) {
      if (isSecretName(name) || looksRandom(value)) noteSecret(draft, value);
      noteSecretsInUrl(draft, value);
      for (const secret of await findSecrets(value)) noteSecret(draft, secret);
    }
  }

  const stored = ((await listTree(join(state.dir, 'credentials'))) ?? []).filter((name) => !/allowFrom/.test(name));
  const nearest = stored.sort((a, b) => a.split('/').length - b.split('/').length).slice(0, MAX_STORE_FILES);
  const named = [
    ...Object.values(objectAt(config, 'secrets', 'providers')).flatMap((provider) => textAt(provider, 'path') ?? []),
    ...leavesOf(config).flatMap(({ path, value }) =>
      typeof value === 'string' && isSecretName(/^(.+)File$/.exec(path.at(-1) ?? '')?.[1] ?? '') ? [value] : [],
    ),
  ].map((file) => userPath(file, home));
  for (const file of [...named, ...nearest.map((name) => join(state.dir, 'credentials', name))]) {
    const text = (await read(file)).trim();
    const data = text.startsWith('{') ? parseJson(text) : text;
    noteSecretsIn(draft, data);
    for (const { value } of leavesOf(data)) {
      if (typeof value === 'string' && (named.includes(file) || looksRandom(value))) noteSecret(draft, value);
    }
  }

  for (const { id, entry } of agentsOf(config)) {
    const dir = userPath(textAt(entry, 'agentDir') ?? join(state.dir, 'agents', id, 'agent'), home);
    for (const name of ['auth-profiles.json', 'auth.json', 'models.json'])
      noteSecretsIn(draft, await readJsonFile(dir, name));
    noteSecretsIn(draft, loginsIn(join(dir, 'openclaw-agent.sqlite')));
  }
}

function loginsIn(file: string): unknown {
  try {
    return readCheckpointed(file, ['auth_profile_store']);
  } catch {
    // The store is never copied, and the detectors still run on what is.
    return undefined;
  }
}

/**
 * Replaces credentials in text whose meaning has to survive: settings and program code.
 * A password that is a plain word is passed over, since the same word may name a tool or a function.
 */
export function replaceInCode(draft: Draft, text: string): string {
  const distinctive = [...draft.secrets].filter((secret) => !/^[a-z_-]{0,15}$/i.test(secret));
  return replaceSecrets(text, distinctive, PLACEHOLDER);
}
