import { join } from 'node:path';
import { ClawproofError } from '../core/errors.ts';
import { type JsonObject, valueAt } from '../core/json.ts';
import { countOf, pick } from '../model/provider/dialect.ts';
import { SAMPLING_OPTIONS } from '../model/provider/ollama.ts';
import type { Provider } from '../model/proxy-contract.ts';
import { listDirectory, readJsonFile } from '../openclaw/copy/host-files.ts';
import type { UserConfig } from '../openclaw/copy/user-config.ts';
import { listAt, objectAt, textAt, textsAt } from '../openclaw/copy/values.ts';
import { findApiKey } from './configured-key.ts';

export const NAME_IT_YOURSELF = 'Name the model in clawproof.yaml: `model: { baseUrl, name, apiKeyEnv }`.';

/** For each API of OpenClaw's, the one that the proxy speaks to the same server, and where that is served. */
const RELAYS = new Map<string, { api: Provider['api']; at(base: string): string }>([
  ['openai-completions', { api: 'openai-completions', at: (base) => `${base}/chat/completions` }],
  ['openai-responses', { api: 'openai-responses', at: (base) => `${base}/responses` }],
  ['anthropic-messages', { api: 'anthropic-messages', at: (base) => base }],
  ['ollama', { api: 'ollama', at: (base) => base }],
  ['google-generative-ai', { api: 'openai-completions', at: (base) => `${base}/openai/chat/completions` }],
]);

/** OpenClaw knows these in code, and not from a plugin's manifest. */
const UNLISTED = new Map([
  ['openrouter', { baseUrl: 'https://openrouter.ai/api/v1' }],
  ['ollama', { baseUrl: 'http://127.0.0.1:11434', api: 'ollama' }],
]);

/** The context that OpenClaw asks of an Ollama model that it found by itself. */
const DISCOVERED_CONTEXT = 32_768;
const OLLAMA_OPTIONS = [...SAMPLING_OPTIONS, 'num_batch', 'num_gpu', 'main_gpu', 'use_mmap', 'num_thread'];

export interface ConfiguredModel {
  user: UserConfig;
  agentId: string;
  model: { provider: string; id: string };
  /** OpenClaw's package, whose plugins list the built-in providers. */
  openclawRoot: string;
}

/** The provider behind an agent's model, from the user's configuration and else OpenClaw's catalog. Only reads. */
export async function configuredProvider({ user, agentId, model, openclawRoot }: ConfiguredModel): Promise<Provider> {
  const providers = objectAt(user.config, 'models', 'providers');
  const key = Object.keys(providers).find((name) => name.toLowerCase() === model.provider) ?? model.provider;
  const { catalog, variables } = await builtIn(openclawRoot, model.provider);
  const scopes = [providers[key], catalog, UNLISTED.get(model.provider)].flatMap((provider) => [
    listAt(provider, 'models').find((entry) => textAt(entry, 'id') === model.id),
    provider,
  ]);
  const setting = (name: string): string | undefined => scopes.map((scope) => textAt(scope, name)).find(Boolean);
  const refuse = (problem: string): ClawproofError => {
    const { file, line } = user.locate(['models', 'providers', key]);
    const message = `${file}:${line}: cannot use ${model.provider}/${model.id}: ${problem}`;
    return new ClawproofError('config', message, { hint: NAME_IT_YOURSELF });
  };

  const baseUrl = setting('baseUrl');
  if (!baseUrl) throw refuse('its provider has no baseUrl');
  const api = setting('api') ?? 'openai-completions';
  const relay = RELAYS.get(api);
  if (!relay) throw refuse(`Clawproof cannot relay the API ${api}`);
  const needsKey = variables.length > 0 && baseUrl.startsWith('https:');
  const found = await findApiKey({
    user,
    agentId,
    provider: model.provider,
    written: valueAt(providers, key, 'apiKey'),
    variables,
  });
  if (found.problem) throw refuse(found.problem);
  if (needsKey && !found.key) throw refuse(`no API key was found in ${variables.join(', ')} or among its stored keys`);
  const price = scopes.map(priceOf).find(Boolean);
  const parameters = relay.api === 'ollama' ? ollamaParameters(user.config, model, scopes[0]) : undefined;
  const url = relay.at(baseUrl.replace(/\/+$/, ''));
  return { api: relay.api, baseUrl: url, name: model.id, apiKey: found.key, price, parameters };
}

/** What OpenClaw adds to each call of this model. `listed` is its entry under `models.providers`, if it has one. */
function ollamaParameters(config: JsonObject, { provider, id }: ConfiguredModel['model'], listed: unknown): JsonObject {
  const params = {
    ...objectAt(config, 'agents', 'defaults', 'models', `${provider}/${id}`, 'params'),
    ...objectAt(listed, 'params'),
  };
  const contexts = [params.num_ctx, listed ? valueAt(listed, 'contextTokens') : DISCOVERED_CONTEXT];
  const num_ctx = contexts.map(countOf).find(Boolean) ?? null;
  const think = params.think ?? params.thinking;
  return {
    options: { ...pick(params, OLLAMA_OPTIONS), num_ctx },
    ...(typeof think === 'boolean' && { think }),
  };
}

/** OpenClaw writes zeros where it knows no price. */
function priceOf(entry: unknown): Provider['price'] {
  const { input, output } = objectAt(entry, 'cost');
  return typeof input === 'number' && typeof output === 'number' && input + output > 0 ? { input, output } : undefined;
}

/** What the bundled plugin for a provider declares: its models, and the variables that may hold an API key. */
async function builtIn(root: string, provider: string): Promise<{ catalog: JsonObject; variables: string[] }> {
  const plugins = join(root, 'dist/extensions');
  for (const { name } of await listDirectory(plugins)) {
    const manifest = await readJsonFile(join(plugins, name), 'openclaw.plugin.json');
    if (!textsAt(manifest, 'providers').includes(provider)) continue;
    const setup = listAt(manifest, 'setup', 'providers').find((entry) => textAt(entry, 'id') === provider);
    const variables = textsAt(setup, 'envVars').filter((variable) => !variable.includes('OAUTH'));
    return { catalog: objectAt(manifest, 'modelCatalog', 'providers', provider), variables };
  }
  return { catalog: {}, variables: [] };
}
