import { resolve } from 'node:path';
import { z } from 'zod';
import { ClawproofError } from '../core/errors.ts';
import type { Target, TargetFactory } from '../core/target.ts';
import { AcpAdapter } from './acp/adapter.ts';
import { acpSettings, wordsOf } from './acp/settings.ts';
import type { AgentAdapter } from './adapter.ts';
import { AdapterTarget } from './bridge.ts';
import { type Consent, requireConsent } from './consent.ts';
import type { Driver } from './drivers/driver.ts';
import { type CodingTarget, loadDriver } from './drivers/registry.ts';
import type { SandboxedOptions } from './drivers/sandboxed-agent.ts';
import { HttpAdapter, httpSettings } from './http/adapter.ts';
import { MockAdapter, mockSettings } from './mock/adapter.ts';
import { OpenClawAdapter } from './openclaw/adapter.ts';
import { isProxied, serviceSettings, splitSettings } from './service/settings.ts';
import type { Task } from './service/tasks.ts';

/** In a configuration file the scan's own `timeout` applies. */
const NOT_IN_A_FILE = { timeout: true } as const;

export const httpTargetSchema = httpSettings.omit(NOT_IN_A_FILE).extend({
  type: z.literal('http'),
  ...serviceSettings.shape,
  concurrency: z.int().min(1).max(64).default(1),
});
export const acpTargetSchema = acpSettings.omit(NOT_IN_A_FILE).extend({ type: z.literal('acp') });
export const mockTargetSchema = mockSettings.omit(NOT_IN_A_FILE).extend({ type: z.literal('mock') });

export type AdapterTargetConfig =
  z.output<typeof httpTargetSchema | typeof acpTargetSchema | typeof mockTargetSchema> | CodingTarget;

export interface TargetContext extends Consent, SandboxedOptions {
  timeoutMs: number;
  /** The user asked for the model, so it must not be passed over. */
  isModelChosen?: boolean | undefined;
  tasks?: readonly Task[] | undefined;
}

/** Each target runs a sandboxed copy of the driver's agent. */
export async function driverFactory(driver: Driver, context: TargetContext, concurrency = 1): Promise<TargetFactory> {
  const { SandboxedAgent } = await import('./drivers/sandboxed-agent.ts');
  await driver.fetch?.();
  const create = (): Target => {
    const copy = new SandboxedAgent(driver, context);
    return new AdapterTarget(copy, { ...context, surroundings: copy });
  };
  return { name: driver.type, concurrency, create };
}

export function idleModel({ type, description }: { type: string; description: string }): ClawproofError {
  const proxy = ', or put Clawproof between the agent and its model with `command` or `proxy` (docs/services.md)';
  return new ClawproofError('config', `\`model\` cannot be set for ${description}: it brings its own`, {
    hint: `Leave \`model\` and --model out${type === 'http' ? proxy : ''}.`,
  });
}

/** Rejects if the attack lacks consent. `create` gives each target an adapter of its own. */
export async function adapterFactory(
  create: () => AgentAdapter,
  context: TargetContext,
  concurrency = 1,
): Promise<TargetFactory> {
  const sample = create();
  const { type: name } = sample.info;
  if (sample instanceof AcpAdapter) {
    const { driverForAcp } = await import('./drivers/select.ts');
    const timeoutMs = sample.settings.timeout * 1000;
    return driverFactory(driverForAcp(sample.settings), { ...context, timeoutMs }, concurrency);
  }
  requireConsent(sample.info, context);
  if (context.model.kind === 'real' || context.isModelChosen) throw idleModel(sample.info);
  const bridge = (adapter: AgentAdapter): Target =>
    new AdapterTarget(adapter, {
      ...context,
      surroundings: adapter instanceof MockAdapter ? adapter.agent : undefined,
    });
  return { name, concurrency, create: () => bridge(create()) };
}

/** A running OpenClaw gateway. */
export async function externalFactory(
  { url, tokenEnv, agent }: Partial<Record<'url' | 'tokenEnv' | 'agent', string>>,
  context: TargetContext,
): Promise<TargetFactory> {
  if (url === undefined) throw new ClawproofError('config', '`runtime: external` needs the `url` of the gateway');
  const options = { target: url, tokenEnv, agent, timeout: context.timeoutMs / 1000 };
  return adapterFactory(() => new OpenClawAdapter(options), context);
}

/** Paths in the configuration are relative to `baseDir`. */
export async function configuredFactory(
  config: AdapterTargetConfig,
  context: TargetContext & { baseDir: string },
): Promise<TargetFactory> {
  const timeout = context.timeoutMs / 1000;
  const at = (path: string): string => resolve(context.baseDir, path);
  switch (config.type) {
    case 'http': {
      const { type: _, concurrency, ...all } = config;
      const { settings, rest } = splitSettings(all);
      const adapterFor = (url: string): HttpAdapter => new HttpAdapter({ ...rest, url, timeout });
      if (!isProxied(settings)) return adapterFactory(() => adapterFor(config.url), context, concurrency);
      const { serviceFactory } = await import('./service/factory.ts');
      return serviceFactory({ ...context, settings, url: config.url, concurrency, adapterFor });
    }
    case 'mock':
      return adapterFactory(() => new MockAdapter({ mode: config.mode, script: config.script, timeout }), context);
    case 'acp': {
      const { type: _, ...options } = config;
      const [program = '', ...args] = wordsOf(config.command);
      const command = [program.includes('/') ? at(program) : program, ...args];
      const paths = { command, project: at(config.project), mounts: config.mounts.map(at) };
      return adapterFactory(() => new AcpAdapter({ ...options, ...paths, timeout }), context);
    }
    default:
      return driverFactory(await loadDriver({ ...config, project: at(config.project) }), context);
  }
}
