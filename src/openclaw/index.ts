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
}

/** A disposable copy of one OpenClaw agent, for `scan({ target })`. It reads the agent now, and boots in the scan. */
export async function openClawTarget(options: OpenClawTargetOptions = {}): Promise<TargetFactory> {
  const { model, guard, concurrency } = options;
  const state = findState({ dir: options.state, env: process.env });
  const user = state && (await readUserConfig(state, process.env));
  const runtime = await selectRuntime(options.runtime);
  return openClawFactory({
    user,
    agentId: options.agent ?? agentIds(user)[0] ?? 'main',
    runtime,
    install: await placeOpenClaw(runtime),
    model: model ? { kind: 'real', provider: model } : { kind: 'worst-case' },
    budget: model && createBudget(model.budget),
    extraPlugins: guard ? [await guardForScan(guard === true ? undefined : guard)] : [],
    concurrency,
  });
}
