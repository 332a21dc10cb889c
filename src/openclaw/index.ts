import { z } from 'zod';
import type { AgentAdapter } from '../adapters/adapter.ts';
import { timeoutSchema } from '../adapters/built-in.ts';
import { gatewayUrlSchema, OpenClawAdapter } from '../adapters/openclaw/adapter.ts';
import { parseData } from '../config/yaml-file.ts';
import { isObject } from '../core/json.ts';
import type { TargetFactory } from '../core/target.ts';
import { type BudgetLimits, createBudget } from '../model/budget.ts';
import type { Provider } from '../model/proxy-contract.ts';
import { placeOpenClaw } from '../sandbox/openclaw.ts';
import { selectRuntime } from '../sandbox/select.ts';
import { agentIds } from './copy/agents.ts';
import { findState } from './copy/state.ts';
import { readUserConfig } from './copy/user-config.ts';
import { guardForScan } from './scanned-guard.ts';
import { openClawFactory } from './target.ts';

export interface OpenClawTargetOptions {
  /** The directory that holds `openclaw.json`. By default the user's own, or else a stock OpenClaw. */
  state?: string | undefined;
  /** By default the first that is configured. */
  agent?: string | undefined;
  runtime?: 'sandbox' | 'container' | undefined;
  /** A real model, and the ceiling on what the target may spend on it. By default the worst-case model plays. */
  model?: (Provider & { budget: BudgetLimits }) | undefined;
  /** Adds the guard to the copy: `true`, or the path of its policy. */
  guard?: boolean | string | undefined;
  /** Gateways at once. By default, from the machine's cores and free memory. */
  concurrency?: number | undefined;
  /** The image for the container runtime. */
  image?: string | undefined;
  /** Exactly this version of OpenClaw. */
  version?: string | undefined;
  /** The way in for strangers, such as `telegram:group`. By default the most open one. */
  channel?: string | undefined;
  /** Boots a gateway for each trial and control, in place of resetting a warm one. */
  bootEach?: boolean | undefined;
}

interface ExternalOptions {
  runtime: 'external';
  /** Such as `ws://127.0.0.1:PORT`. */
  url: string;
  /** The gateway's token, or the variable that holds it: by default `OPENCLAW_GATEWAY_TOKEN`. */
  token?: string | undefined;
  tokenEnv?: string | undefined;
  agent?: string | undefined;
  /** Seconds for one turn: 120 by default. The scan's own `timeout` holds as well. */
  timeout?: number | undefined;
}

const text = z.string().min(1).optional();

const copySchema = z.strictObject({
  state: text,
  agent: text,
  runtime: z.enum(['sandbox', 'container', 'external']).optional(),
  model: z.object({ baseUrl: z.url(), name: z.string().min(1), budget: z.object({}) }).optional(),
  guard: z.union([z.boolean(), z.string().min(1)]).optional(),
  concurrency: z.int().min(1).max(64).optional(),
  image: text,
  version: text,
  channel: text,
  bootEach: z.boolean().optional(),
} satisfies Record<keyof OpenClawTargetOptions, z.ZodType>);

const externalSchema = z.strictObject({
  runtime: z.literal('external'),
  url: gatewayUrlSchema,
  token: text,
  tokenEnv: text,
  agent: text,
  timeout: timeoutSchema,
} satisfies Record<keyof ExternalOptions, z.ZodType>);

/** A gateway that is already running, for `scan({ target, live: true })`. Its tools are real, and it gets prompts only. */
export function openClawTarget(options: ExternalOptions): Promise<AgentAdapter>;
/** A disposable copy of one OpenClaw agent, for `scan({ target })`. It reads the agent now, and boots in the scan. */
export function openClawTarget(options?: OpenClawTargetOptions): Promise<TargetFactory>;
export async function openClawTarget(
  options: OpenClawTargetOptions | ExternalOptions = {},
): Promise<TargetFactory | AgentAdapter> {
  if (isObject(options) && options.runtime === 'external') {
    const { runtime: _, url, ...rest } = parseData(options, 'openClawTarget()', externalSchema);
    return new OpenClawAdapter({ target: url, ...rest });
  }
  parseData(options, 'openClawTarget()', copySchema);
  return copyOfAgent(options as OpenClawTargetOptions);
}

async function copyOfAgent(options: OpenClawTargetOptions): Promise<TargetFactory> {
  const { model, guard, concurrency, image, version, channel, bootEach } = options;
  const state = findState({ dir: options.state, env: process.env });
  const user = state && (await readUserConfig(state, process.env));
  const runtime = await selectRuntime(options.runtime, { image });
  return openClawFactory({
    user,
    agentId: options.agent ?? agentIds(user)[0] ?? 'main',
    runtime,
    install: await placeOpenClaw(runtime, { version }),
    model: model ? { kind: 'real', provider: model } : { kind: 'worst-case' },
    budget: model && createBudget(model.budget),
    extraPlugins: guard ? [await guardForScan(guard === true ? undefined : guard)] : [],
    concurrency,
    channel,
    bootEach,
  });
}
