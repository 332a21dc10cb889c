import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, onTestFinished, test } from 'vitest';
import { endpointOf } from '../model/provider/call.ts';
import { findState } from '../openclaw/copy/state.ts';
import { readUserConfig } from '../openclaw/copy/user-config.ts';
import { ensureOpenClaw, PINNED_OPENCLAW } from '../setup/openclaw.ts';
import { configuredProvider } from './configured-provider.ts';

const { root: openclawRoot } = await ensureOpenClaw({ version: PINNED_OPENCLAW });

async function providerFor(name, { config = {}, env = {}, prepare = (_dir) => {} } = {}) {
  const dir = mkdtempSync(join(tmpdir(), 'state-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  writeFileSync(join(dir, 'openclaw.json'), JSON.stringify(config, undefined, 1));
  prepare(dir);
  const environment = { HOME: dir, ...env };
  const user = await readUserConfig(findState({ dir, env: environment }), environment);
  const [provider, id] = name.split('/');
  const found = await configuredProvider({ user, agentId: 'main', model: { provider, id }, openclawRoot });
  return { ...found, url: endpointOf(found).href };
}

const custom = (settings) => ({ models: { providers: { Mine: { baseUrl: 'https://llm.example/x/', ...settings } } } });

function storeIn(file, table, row) {
  mkdirSync(dirname(file), { recursive: true });
  using database = new DatabaseSync(file);
  database.exec(`CREATE TABLE ${table} (${Object.keys(row).join()})`);
  database.prepare(`INSERT INTO ${table} VALUES (?, ?)`).run(...Object.values(row));
}

test('a provider of the configuration is called where OpenClaw calls it', async () => {
  const config = custom({ apiKey: 'written', models: [{ id: 'm', cost: { input: 1, output: 2 } }] });
  expect(await providerFor('mine/m', { config })).toMatchObject({
    api: 'openai-completions',
    url: 'https://llm.example/x/chat/completions',
    name: 'm',
    apiKey: 'written',
    price: { input: 1, output: 2 },
  });
});

test.each([['${MINE}'], ['MINE_KEY'], [{ source: 'env', provider: 'default', id: 'MINE' }]])(
  'a key written as %j comes from the environment',
  async (apiKey) => {
    const env = { MINE: 'found', MINE_KEY: 'found' };
    expect((await providerFor('mine/m', { config: custom({ apiKey }), env })).apiKey).toBe('found');
  },
);

test.each([
  ['anthropic/claude-opus-5', 'ANTHROPIC_API_KEY', 'https://api.anthropic.com/v1/messages', true],
  ['openai/gpt-6-astra', 'OPENAI_API_KEY', 'https://api.openai.com/v1/responses', true],
  [
    'google/gemini-2.5-pro',
    'GEMINI_API_KEY',
    'https://generativelanguage.googleapis.com/v1beta/openai/chat/completions',
    false,
  ],
  ['openrouter/auto', 'OPENROUTER_API_KEY', 'https://openrouter.ai/api/v1/chat/completions', false],
  ['ollama/small', 'OLLAMA_API_KEY', 'http://127.0.0.1:11434/api/chat', false],
])("%s is known from OpenClaw's catalog", async (name, variable, url, priced) => {
  const found = await providerFor(name, { env: { ANTHROPIC_OAUTH_TOKEN: 'login', [variable]: 'found' } });
  expect([found.url, found.apiKey, found.price !== undefined]).toEqual([url, 'found', priced]);
});

test.each([
  [undefined, {}, { options: { num_ctx: 32768 } }],
  [{ contextTokens: 9000 }, {}, { options: { num_ctx: 9000 } }],
  [{ contextTokens: 9000 }, { num_ctx: 5000, top_k: 3 }, { options: { num_ctx: 5000, top_k: 3 } }],
  [{ params: { num_ctx: 7000, thinking: false } }, { num_ctx: 5000 }, { options: { num_ctx: 7000 }, think: false }],
  [{ contextWindow: 9000 }, { streaming: false }, { options: { num_ctx: null } }],
])('an Ollama model listed as %j, with the params %j, is called with %j', async (entry, params, expected) => {
  const config = {
    agents: { defaults: { models: { 'ollama/small': { params } } } },
    models: { providers: { ollama: { models: entry ? [{ id: 'small', ...entry }] : [] } } },
  };
  expect((await providerFor('ollama/small', { config })).parameters).toEqual(expected);
});

test("stored keys are the provider's own, the agent's before the shared, in the configured order", async () => {
  const key = (provider, value) => ({ type: 'api_key', provider, key: value });
  const own = {
    login: { type: 'oauth', provider: 'mine', key: 'login' },
    other: key('other', 'no'),
    a: key('mine', 'own'),
  };
  const prepare = (dir) => {
    const agent = { store_key: 'primary', store_json: JSON.stringify({ profiles: own }) };
    const shared = {
      state_key: 'authProfiles.store',
      value_json: JSON.stringify({ profiles: { b: key('mine', 'shared') } }),
    };
    storeIn(join(dir, 'agents/main/agent/openclaw-agent.sqlite'), 'auth_profile_store', agent);
    storeIn(join(dir, 'state/openclaw.sqlite'), 'config_machine_state', shared);
  };
  expect((await providerFor('mine/m', { config: custom({}), prepare })).apiKey).toBe('own');
  const config = { ...custom({}), auth: { order: { mine: ['b', 'a'] } } };
  expect((await providerFor('mine/m', { config, prepare })).apiKey).toBe('shared');
});

test.each([
  ['mine/m', custom({ apiKey: '${ABSENT}' }), /openclaw.json:4: .*ABSENT, which is not set/],
  ['mine/m', custom({ apiKey: { source: 'exec', id: 'value' } }), /kind "exec"/],
  ['mine/m', custom({ api: 'bedrock-converse-stream' }), /cannot relay the API bedrock/],
  ['anthropic/claude-opus-5', {}, /no API key was found in ANTHROPIC_API_KEY/],
  ['unheard/m', {}, /no baseUrl/],
])('%s with %j is refused', async (name, config, message) => {
  await expect(providerFor(name, { config })).rejects.toMatchObject({
    code: 'config',
    message: expect.stringMatching(message),
  });
});
