import { expect, test } from 'vitest';
import { makeHome } from '../../test/support/user-state.ts';
import { configSchema } from './config.ts';
import { modelsOf } from './models.ts';

const OPENCLAW = {
  agents: { entries: { main: { model: 'mine/priced' }, helper: { model: 'mine/free' } } },
  models: {
    providers: {
      mine: {
        baseUrl: 'https://llm.example/v1',
        apiKey: 'never-shown',
        models: [{ id: 'priced', cost: { input: 1, output: 2 } }, { id: 'free' }],
      },
    },
  },
};

async function choose(options, config = {}, files = { '.openclaw/openclaw.json': OPENCLAW }) {
  const home = await makeHome(files);
  const env = { ...process.env, OPENCLAW_HOME: home };
  const place = { file: undefined, directory: home, cwd: home, env, signal: new AbortController().signal };
  return modelsOf({ ...place, config: configSchema.parse(config), options: { model: 'configured', ...options } });
}

test('each agent gets its own model, once the user has seen the terms and agreed', async () => {
  let terms = '';
  const { modelOf, limits } = await choose({ confirm: async (text) => (terms = text) !== '' });
  expect([modelOf('main').provider.name, modelOf('helper').provider.name]).toEqual(['priced', 'free']);
  expect(limits).toEqual({ tokens: 10_000_000 });
  expect(terms).toMatch(/"main" will run on priced at https:\/\/llm.example[^]*steering files[^]*10,000,000 tokens/);
  expect(terms).not.toContain('never-shown');
});

test("the ceiling is the user's, or else in money where every model has a price", async () => {
  expect((await choose({ yes: true, agent: 'main' })).limits).toEqual({ usd: 25 });
  expect((await choose({ yes: true }, { budget: { calls: 7 } })).limits).toEqual({ calls: 7 });
});

test.each([
  ['nobody can be asked', {}, {}, /needs your agreement[^]*steering files/],
  ['the file asks for it', { model: undefined }, { model: 'configured' }, /needs your agreement/],
  ['the user declines', { confirm: async () => false }, {}, /did not agree/],
  ['a ceiling in money lacks a price', { yes: true }, { budget: { usd: 1 } }, /model free has no price/],
  ['the target is not OpenClaw', { yes: true }, { target: { type: 'mock' } }, /this scan has none/],
])('the configured model is refused where %s', async (_name, options, config, message) => {
  await expect(choose(options, config)).rejects.toThrow(message);
});

test('an OpenClaw that names no model has no configured one', async () => {
  await expect(choose({ yes: true }, {}, {})).rejects.toThrow('this scan has none');
  await expect(choose({ yes: true }, {}, { '.openclaw/openclaw.json': {} })).rejects.toThrow('names no model');
});

test("a provider in the file needs no agreement, and --model picks another of that provider's models", async () => {
  const model = { baseUrl: 'https://llm.example', name: 'one' };
  expect((await choose({ model: 'two' }, { model })).modelOf().provider.name).toBe('two');
  await expect(choose({ model: 'two' }, { model: { ...model, apiKeyEnv: 'NOT_SET_HERE' } })).rejects.toThrow(
    'NOT_SET_HERE',
  );
});
