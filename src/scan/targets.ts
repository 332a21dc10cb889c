import { resolve } from 'node:path';
import { isAdapter } from '../adapters/adapter.ts';
import { moduleFactory, withConsent } from '../adapters/module.ts';
import { adapterFactory, configuredFactory, externalFactory } from '../adapters/targets.ts';
import { ClawproofError } from '../core/errors.ts';
import type { TargetFactory } from '../core/target.ts';
import type { Budget } from '../model/budget.ts';
import type { ModelChoice } from '../model/recorder.ts';
import { agentIds } from '../openclaw/copy/agents.ts';
import { findState, type State } from '../openclaw/copy/state.ts';
import { readUserConfig, type UserConfig } from '../openclaw/copy/user-config.ts';
import { isModelChosen } from './chosen-model.ts';
import type { LoadedConfig, OpenClawTargetConfig } from './config.ts';
import type { ScanOptions, ScanOverrides } from './options.ts';

export interface TargetRequest extends LoadedConfig {
  options: ScanOptions & ScanOverrides;
  cwd: string;
  env: NodeJS.ProcessEnv;
  modelOf(this: void, agentId?: string): ModelChoice;
  budget: Budget;
  signal: AbortSignal;
}

type UserRequest = Pick<TargetRequest, 'options' | 'directory' | 'cwd' | 'env'>;

/** The state directory that a scan copies. Undefined where the user has none. */
export function stateFor(
  target: OpenClawTargetConfig,
  { options, directory, cwd, env }: UserRequest,
): State | undefined {
  const [named, base] = options.openclaw === undefined ? [target.state, directory] : [options.openclaw, cwd];
  return findState({ dir: named === undefined || named.startsWith('~') ? named : resolve(base, named), env });
}

async function readUser(target: OpenClawTargetConfig, request: UserRequest): Promise<UserConfig | undefined> {
  const state = stateFor(target, request);
  return state && readUserConfig(state, request.env);
}

/** The user's OpenClaw configuration, as a scan copies it. Undefined where they have none, and a stock one is scanned. */
export async function findUser(target: OpenClawTargetConfig, request: UserRequest): Promise<UserConfig | undefined> {
  const { env, options } = request;
  const { runtime: kind, image, version } = target;
  const user = await readUser(target, request);
  if (!user || kind === 'external' || (kind === 'local' && !options.unsandboxed)) return user;
  const { selectRuntime } = await import('../sandbox/select.ts');
  const { placeOpenClaw } = await import('../sandbox/openclaw.ts');
  const { migrateConfig } = await import('../openclaw/copy/migration.ts');
  const { signal } = options;
  const runtime = await selectRuntime(kind, { image, env, signal });
  return migrateConfig(user, { runtime, install: await placeOpenClaw(runtime, { version, env, signal }), signal });
}

async function openClawTargets(target: OpenClawTargetConfig, request: TargetRequest): Promise<TargetFactory[]> {
  const { options, config, directory, env, modelOf, budget, signal } = request;
  if (target.runtime === 'external' || (target.url ?? target.tokenEnv) !== undefined) {
    throw new ClawproofError('config', '`url` and `tokenEnv` are for `runtime: external`, which is no copy');
  }
  if (target.runtime === 'local' && !options.unsandboxed) {
    throw new ClawproofError(
      'usage',
      'with `runtime: local` the attacks run on this machine, as you, with no sandbox',
      {
        hint: 'Pass --unsandboxed if that is what you want.',
      },
    );
  }
  const written = await readUser(target, request);
  // These load only for OpenClaw, which keeps a scan of any other agent light.
  const { selectRuntime } = await import('../sandbox/select.ts');
  const { placeOpenClaw } = await import('../sandbox/openclaw.ts');
  const { openClawFactory } = await import('../openclaw/target.ts');
  const { migrateConfig } = await import('../openclaw/copy/migration.ts');
  const { auditCopy } = await import('./audit.ts');
  const { guardForScan } = await import('../openclaw/scanned-guard.ts');

  const policyFile =
    options.guardPolicy ?? (typeof config.guard === 'string' ? resolve(directory, config.guard) : undefined);
  const extraPlugins = (options.guard ?? config.guard) ? [await guardForScan(policyFile)] : [];
  const runtime = await selectRuntime(target.runtime, { image: target.image, env, signal });
  const install = await placeOpenClaw(runtime, { version: target.version, env, signal });
  const user = written && (await migrateConfig(written, { runtime, install, signal, next: options.watch?.migrator }));
  const { channel, bootEach, concurrency } = target;
  const { patch, onNote } = options;
  const settings = {
    user,
    install,
    runtime,
    budget,
    patch,
    extraPlugins,
    channel,
    bootEach,
    concurrency,
    env,
    onNote,
    kept: options.watch?.gateways,
  };
  const only = options.agent ?? target.agent;
  const factories: TargetFactory[] = [];
  for (const agentId of only === undefined ? agentIds(user) : [only]) {
    const factory = await openClawFactory({ ...settings, agentId, model: modelOf(agentId) });
    const audit = (stop: AbortSignal) => auditCopy(factory.copy, { runtime, openclaw: install, signal: stop });
    factories.push({ ...factory, audit: user && audit });
  }
  return factories;
}

/** One factory for each agent that the scan covers. */
export async function targetsOf(request: TargetRequest): Promise<TargetFactory[]> {
  const { config, options, modelOf, budget } = request;
  const { target } = config;
  const isExternal = target.type === 'openclaw' && target.runtime === 'external';
  if (target.type === 'openclaw' && !isExternal && !options.target) return openClawTargets(target, request);
  const flags = isExternal ? (['openclaw', 'guard'] as const) : (['openclaw', 'agent', 'guard'] as const);
  const flag = flags.find((name) => options[name]) ?? (config.guard && 'guard');
  if (flag) throw new ClawproofError('usage', `--${flag} is for a copy of OpenClaw, and this target is not one`);
  const { live, remote } = options;
  const context = {
    live,
    remote,
    model: modelOf(),
    isModelChosen: await isModelChosen(request),
    tasks: config.tasks,
    budget,
    timeoutMs: config.timeout * 1000,
    baseDir: request.directory,
  };
  const made = options.target;
  if (made) return [isAdapter(made) ? await adapterFactory(() => made, context) : withConsent(made, context)];
  if (target.type === 'module') return [await moduleFactory(target, context)];
  if (target.type !== 'openclaw') return [await configuredFactory(target, context)];
  return [await externalFactory({ ...target, agent: options.agent ?? target.agent }, context)];
}
