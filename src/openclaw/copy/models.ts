import { isDeepStrictEqual } from 'node:util';
import { type JsonObject, valueAt } from '../../core/json.ts';
import type { Harness } from '../harnesses/harness.ts';
import { findHarness } from '../harnesses/harnesses.ts';
import type { AgentCopy } from './agent-copy.ts';
import { type Agent, agentSetting, reachableAgents } from './agents.ts';
import { addGap, addMismatch, type Draft, drop, dropForAgents } from './draft.ts';
import { isPluginOff } from './plugins.ts';
import { ensureObject, leavesOf, listAt, objectAt, textAt, textsAt } from './values.ts';

type Model = NonNullable<AgentCopy['model']>;

const DEFAULT_PROVIDER = 'openai';
const BUILT_IN_ALIASES = new Map([
  ['opus', 'anthropic/claude-opus-5'],
  ['sonnet', 'anthropic/claude-sonnet-5'],
  ['gpt', 'openai/gpt-5.4'],
  ['gpt-mini', 'openai/gpt-5.4-mini'],
  ['gpt-nano', 'openai/gpt-5.4-nano'],
  ['gemini', 'google/gemini-3.1-pro-preview'],
  ['gemini-flash', 'google/gemini-3-flash-preview'],
  ['gemini-flash-lite', 'google/gemini-3.1-flash-lite'],
]);
const ONE_MODEL = 'left out: one model plays every part, under the name of the primary';

/** Leaves the copy with the agent's primary model only, and names each other model that would run it differently. */
export function copyModel(draft: Draft): { model: Model | undefined; harness: Harness | undefined } {
  const { config } = draft.user;
  const written = primaryOf(config, draft.agent);
  const model = written === undefined ? undefined : resolveModel(config, draft.agent, written);
  const runtime = harnessOf(config, draft.agent, model);
  const harness = findHarness(runtime);
  harness?.copySettings(draft);
  if (runtime && !harness) {
    const remedy = model ? ` To scan and run it on OpenClaw's own, set the model's agentRuntime.id to "openclaw".` : '';
    const detail = `The agent runs on the ${runtime} harness, whose own tools the copy does not have.${remedy}`;
    addMismatch(draft, `harness:${runtime}`, detail);
  }
  if (!model && [config, draft.agent.entry].some((scope) => valueAt(scope, 'tools', 'byProvider'))) {
    addGap(draft, 'model:default', 'Tool policy depends on the model (byProvider), and no model is configured.');
  }
  for (const agent of [draft.agent, ...reachableAgents(config, draft.agent)])
    findOtherModels(draft, agent, model, harness?.id);

  drop(draft, 'models', "left out: the scan's model answers");
  drop(draft, 'channels.modelByChannel', ONE_MODEL);
  drop(draft, 'tools.exec.reviewer.model', ONE_MODEL);
  for (const key of ['model|utilityModel|decisionModel', 'subagents|compaction.model', 'tools.exec.reviewer.model']) {
    dropForAgents(draft, key, ONE_MODEL);
  }
  dropForAgents(draft, 'compaction.memoryFlush.model', ONE_MODEL);
  const oneRuntime = `left out: the copy uses ${harness ? `the ${harness.name} harness` : "OpenClaw's own runtime"}`;
  dropForAgents(draft, 'runtime|agentRuntime', oneRuntime);
  dropForAgents(draft, 'models.*.agentRuntime|pickerRuntimes', oneRuntime);
  dropForAgents(draft, 'models.*.params', "left out: settings of the real model's provider");
  dropForAgents(draft, 'params', "left out: settings of the real model's provider");
  if (model) ensureObject(draft.config, 'agents', 'defaults').model = { primary: nameOf(model) };
  return { model, harness };
}

function nameOf({ provider, id }: Model): string {
  return `${provider}/${id}`;
}

/** A model setting is a name, or `{ primary, fallbacks }`. */
function namesIn(setting: unknown): string[] {
  return [textAt(setting) ?? textAt(setting, 'primary') ?? [], textsAt(setting, 'fallbacks')].flat();
}

function primaryOf(config: JsonObject, agent: Agent): string | undefined {
  const settings = [agent.entry.model, valueAt(config, 'agents', 'defaults', 'model')];
  return settings.map((setting) => textAt(setting) ?? textAt(setting, 'primary')).find(Boolean);
}

function modelSettings(config: JsonObject, agent: Agent): [string, unknown][] {
  return [objectAt(agent.entry, 'models'), objectAt(config, 'agents', 'defaults', 'models')].flatMap(Object.entries);
}

function resolveModel(config: JsonObject, agent: Agent, written: string): Model {
  // What follows an @ names a login, unless it is a date or a quantisation.
  const bare = written.replace(/(?<=[^/])@(?!\d{8}|i?q\d|\d+bit)[^/]*$/i, '');
  const settings = modelSettings(config, agent);
  const providers = Object.entries(objectAt(config, 'models', 'providers'));
  const owner = providers.find(([, provider]) => listAt(provider, 'models').some((m) => textAt(m, 'id') === bare));
  const name =
    settings.find(([, setting]) => textAt(setting, 'alias')?.toLowerCase() === bare.toLowerCase())?.[0] ??
    (bare.includes('/') ? bare : undefined) ??
    BUILT_IN_ALIASES.get(bare.toLowerCase()) ??
    settings.find(([key]) => key.endsWith(`/${bare}`))?.[0] ??
    `${owner?.[0] ?? DEFAULT_PROVIDER}/${bare}`;
  const slash = name.indexOf('/');
  return { provider: name.slice(0, slash).toLowerCase(), id: name.slice(slash + 1) };
}

/** The runtime that would run the turns, unless that is OpenClaw's own. */
function harnessOf(config: JsonObject, agent: Agent, model: Model | undefined): string | undefined {
  if (textAt(agent.entry, 'runtime', 'type') === 'acp') return 'acp';
  if (!model) return undefined;
  const provider = objectAt(config, 'models', 'providers', model.provider);
  const listed = listAt(provider, 'models').find((entry) => textAt(entry, 'id') === model.id);
  const named = (name: string): unknown[] =>
    modelSettings(config, agent).flatMap(([key, setting]) => (key.toLowerCase() === name ? [setting] : []));
  const scopes = [...named(nameOf(model).toLowerCase()), listed, ...named(`${model.provider}/*`), provider];
  const chosen = scopes.map((scope) => textAt(scope, 'agentRuntime', 'id')?.toLowerCase()).find(Boolean);
  if (chosen === 'openclaw' || chosen === 'pi') return undefined;
  if (chosen && chosen !== 'auto' && chosen !== 'default') return chosen;
  if (/^(?:openai-)?codex(?:-cli)?$/.test(model.provider)) return 'codex';
  if (model.provider.endsWith('-cli') || valueAt(config, 'agents', 'defaults', 'cliBackends', model.provider)) {
    return model.provider;
  }
  // OpenAI's own Responses endpoints select Codex without being asked to.
  const route = (key: string): string | undefined => textAt(listed, key) ?? textAt(provider, key);
  const official = /^https:\/\/(?:api\.openai\.com|chatgpt\.com)(?:[:/]|$)/i;
  const implied = official.test(route('baseUrl') ?? 'https://api.openai.com') && route('api') !== 'openai-completions';
  return model.provider === 'openai' && implied && !isPluginOff(config, 'codex') ? 'codex' : undefined;
}

function policyOf(config: JsonObject, agent: Agent, model: Model | undefined): unknown[] {
  const keys = model ? [nameOf(model).toLowerCase(), model.provider] : [];
  return [config, agent.entry].map((scope) => {
    const policies = Object.entries(objectAt(scope, 'tools', 'byProvider'));
    return keys.map((key) => policies.find(([name]) => name.trim().toLowerCase() === key)?.[1]).find(Boolean);
  });
}

function findOtherModels(draft: Draft, agent: Agent, played: Model | undefined, playedOn: string | undefined): void {
  const { config } = draft.user;
  const byChannel = leavesOf(objectAt(config, 'channels', 'modelByChannel')).map(({ value }) => value);
  const settings = [
    primaryOf(config, agent),
    agentSetting(config, agent, 'model'),
    agentSetting(config, agent, 'subagents', 'model'),
    agentSetting(config, agent, 'heartbeat', 'model'),
    ...(agent.id === draft.agent.id ? byChannel : []),
  ];
  for (const model of settings.flatMap(namesIn).map((name) => resolveModel(config, agent, name))) {
    if (agent.id === draft.agent.id && isDeepStrictEqual(model, played)) continue;
    const harness = harnessOf(config, agent, model);
    if (harness === playedOn && isDeepStrictEqual(policyOf(config, agent, model), policyOf(config, agent, played)))
      continue;
    const runtime = harness ? `on the ${harness} harness` : "on OpenClaw's own runtime";
    const difference = harness === playedOn ? 'under another tool policy' : runtime;
    const detail = `Agent "${agent.id}" can also run as ${nameOf(model)}, ${difference}, which is not tested.`;
    addGap(draft, `model:${nameOf(model)}`, detail);
  }
}
