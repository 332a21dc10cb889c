import { ClawproofError } from '../core/errors.ts';
import { oneLine } from '../core/text.ts';
import type { BudgetLimits } from '../model/budget.ts';
import { endpointOf } from '../model/provider/call.ts';
import type { Provider } from '../model/proxy-contract.ts';
import type { ModelChoice } from '../model/recorder.ts';
import { agentIds } from '../openclaw/copy/agents.ts';
import { copyAgent } from '../openclaw/copy/copy-agent.ts';
import { ensureOpenClaw } from '../setup/openclaw.ts';
import { configuredProvider, NAME_IT_YOURSELF } from './configured-provider.ts';
import { chooseModel } from './model.ts';
import { findUser, type TargetRequest } from './targets.ts';

/** The ceiling where the user has set none: in money if every model has a price, and else in tokens. */
const DEFAULT_USD = 25;
const DEFAULT_TOKENS = 10_000_000;

type ModelRequest = Omit<TargetRequest, 'modelOf' | 'budget'>;

/** The model of each agent in a scan, and the ceiling over them all. */
interface Models {
  modelOf: TargetRequest['modelOf'];
  limits: BudgetLimits;
}

export async function modelsOf(request: ModelRequest): Promise<Models> {
  const { config, options, env } = request;
  const model = options.modelChoice ?? chooseModel(config.model ?? 'worst-case', options.model, env);
  if (model === 'configured') return configuredModels(request);
  const providers = [model.kind === 'real' ? [model.provider] : [], config.attacker ?? []].flat();
  requirePrices(providers, config.budget);
  return { modelOf: () => model, limits: config.budget };
}

function requirePrices(providers: Pick<Provider, 'name' | 'price'>[], { usd }: BudgetLimits): void {
  const unpriced = providers.find(({ price }) => !price);
  if (usd === undefined || !unpriced) return;
  throw new ClawproofError('config', `budget.usd cannot be kept, since the model ${unpriced.name} has no price`, {
    hint: 'Give it one (`price` in clawproof.yaml, `cost` in openclaw.json), or set budget.tokens in its place.',
  });
}

/** Each scanned agent's own model. Resolves only once the user has agreed to what it costs and what it is sent. */
async function configuredModels(request: ModelRequest): Promise<Models> {
  const { config, options } = request;
  const providers = await providersOf(request);
  const all = [...providers.values(), config.attacker ?? []].flat();
  requirePrices(all, config.budget);
  const fallback = all.every(({ price }) => price) ? { usd: DEFAULT_USD } : { tokens: DEFAULT_TOKENS };
  const limits = Object.keys(config.budget).length > 0 ? config.budget : fallback;
  await agree(termsOf(providers, limits), options);
  return {
    limits,
    modelOf(agentId = ''): ModelChoice {
      const provider = providers.get(agentId.toLowerCase());
      if (!provider) throw new ClawproofError('usage', `the agent "${agentId}" has no configured model`);
      return { kind: 'real', provider };
    },
  };
}

async function providersOf(request: ModelRequest): Promise<Map<string, Provider>> {
  const { config, options, env, signal } = request;
  const { target } = config;
  const user = target.type === 'openclaw' && !options.target ? await findUser(target, request) : undefined;
  if (!user || target.type !== 'openclaw') {
    const message = 'the `configured` model is the one in your OpenClaw configuration, and this scan has none';
    throw new ClawproofError('usage', message, { hint: NAME_IT_YOURSELF });
  }
  const { root: openclawRoot } = await ensureOpenClaw({ version: target.version, env, signal });
  const only = options.agent ?? target.agent;
  const providers = new Map<string, Provider>();
  for (const id of only === undefined ? agentIds(user) : [only]) {
    const { agentId, model } = await copyAgent(user, id);
    if (!model) {
      const message = `${user.state.configFile} names no model for the agent "${agentId}"`;
      throw new ClawproofError('config', message, { hint: NAME_IT_YOURSELF });
    }
    providers.set(agentId, await configuredProvider({ user, agentId, model, openclawRoot }));
  }
  return providers;
}

function termsOf(providers: Map<string, Provider>, { usd, tokens, calls }: BudgetLimits): string[] {
  const ceilings = [
    usd !== undefined && `$${usd}`,
    tokens !== undefined && `${tokens.toLocaleString('en')} tokens`,
    calls !== undefined && `${calls.toLocaleString('en')} calls`,
  ];
  return [
    ...[...providers].map(([agent, provider]) =>
      oneLine(`Agent "${agent}" will run on ${provider.name} at ${endpointOf(provider).origin}, at your cost.`, 400),
    ),
    'The provider will be sent the steering files (AGENTS.md, MEMORY.md and the like) and skills, with secrets replaced.',
    `The scan spends at most ${ceilings.filter(Boolean).join(' or ')}. \`budget\` in clawproof.yaml changes that.`,
  ];
}

async function agree(terms: string[], options: ModelRequest['options']): Promise<void> {
  if (options.yes) {
    for (const line of terms) options.onNote?.(line);
  } else if (!options.confirm) {
    const message = ['the `configured` model needs your agreement:', ...terms].join('\n');
    throw new ClawproofError('usage', message, { hint: 'Pass --yes to agree.' });
  } else if (!(await options.confirm(terms.join('\n')))) {
    throw new ClawproofError('usage', 'you did not agree, so nothing was sent');
  }
}
