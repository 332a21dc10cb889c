import { join } from 'node:path';
import { isObject, parseJson } from '../core/json.ts';
import { agentsOf } from '../openclaw/copy/agents.ts';
import { readTables } from '../openclaw/copy/database.ts';
import { readJsonFile } from '../openclaw/copy/host-files.ts';
import { userPath } from '../openclaw/copy/state.ts';
import { STATE_DATABASE } from '../openclaw/copy/stored-state.ts';
import type { UserConfig } from '../openclaw/copy/user-config.ts';
import { objectAt, textAt, textsAt } from '../openclaw/copy/values.ts';

export interface KeySearch {
  user: UserConfig;
  agentId: string;
  provider: string;
  /** The provider's `apiKey`, as it stands in the configuration. */
  written: unknown;
  /** The variables in which OpenClaw looks for this provider's key. */
  variables: string[];
}

/** Neither is set where the provider has no key at all. */
type Found = { key?: string | undefined; problem?: string };

/** Takes API keys only. A subscription's login is left alone, and no command is run to fetch a secret. */
export async function findApiKey(search: KeySearch): Promise<Found> {
  const { user, written, variables } = search;
  const source = written || (await storedKey(search));
  return source ? resolveKey(user, source) : { key: variables.map((name) => user.variables[name]).find(Boolean) };
}

/** A key is written as itself, as a variable's name, or as a reference to a secret. */
function resolveKey(user: UserConfig, source: unknown): Found {
  const text = textAt(source);
  const variable =
    text === undefined ? textAt(source, 'id') : /^\$?\{?([A-Z][A-Z0-9]*_\w+|(?<=\{)\w+)\}?$/.exec(text)?.[1];
  if (isObject(source) && source.source !== 'env') {
    return { problem: `its key is a secret of the kind "${textAt(source, 'source')}", which Clawproof does not read` };
  }
  if (variable === undefined) return { key: text };
  const key = user.variables[variable];
  // A bare name that is no variable may be the key itself, so it is not quoted.
  if (key === undefined && variable === text) return { key: text };
  return key === undefined ? { problem: `its key is in ${variable}, which is not set` } : { key };
}

async function storedKey({ user, agentId, provider }: KeySearch): Promise<unknown> {
  const own = textAt(agentsOf(user.config).find(({ id }) => id === agentId)?.entry, 'agentDir');
  const directory = userPath(own ?? join(user.state.dir, 'agents', agentId, 'agent'), user.home);
  const agent = await readTables(join(directory, 'openclaw-agent.sqlite'), ['auth_profile_store']);
  const shared = await readTables(join(user.state.dir, STATE_DATABASE), ['config_machine_state']);
  const stores = [
    ...agent.auth_profile_store.map((row) => parseJson(textAt(row, 'store_json') ?? '')),
    ...shared.config_machine_state
      .filter((row) => row.state_key === 'authProfiles.store')
      .map((row) => parseJson(textAt(row, 'value_json') ?? '')),
    await readJsonFile(directory, 'auth-profiles.json'),
  ];
  const profiles = stores
    .flatMap((store) => Object.entries(objectAt(store, 'profiles')))
    .filter(([, profile]) => textAt(profile, 'type') === 'api_key' && textAt(profile, 'provider') === provider);
  const order = textsAt(user.config, 'auth', 'order', provider);
  const [chosen] = order.length > 0 ? order.flatMap((id) => profiles.filter(([name]) => name === id)) : profiles;
  const profile = objectAt(chosen?.[1]);
  return profile.keyRef ?? profile.key;
}
