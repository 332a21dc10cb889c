import type { Usage } from '../core/chat.ts';
import { ClawproofError } from '../core/errors.ts';

export type Spender = 'target' | 'attacker';

/** What one call to a provider costs. */
export type Cost = Omit<Usage, 'calls'>;

export type CallOutcome = 'ok' | 'error' | 'cancelled';

export interface Reservation {
  /** Called once, and awaited before any further try. Replaces what was reserved with what was spent. */
  settle(cost: Cost, outcome: CallOutcome): Promise<void>;
}

/** Whatever pays for calls to a provider. */
export interface Budget {
  /** Sets aside the most that one call can cost. Rejects with a `budget` error if that does not fit. */
  reserve(most: Cost, spender: Spender): Promise<Reservation>;
}

export interface BudgetLimits {
  calls?: number | undefined;
  /** Input and output together. */
  tokens?: number | undefined;
  usd?: number | undefined;
}

export interface CountingBudget extends Budget {
  usage(): Record<Spender, Usage>;
}

/**
 * One hard ceiling over the target and the attacker, counted apart. Calls in flight count at their most.
 * Each call has to fit the `payer` too, which is charged for it.
 */
export function createBudget(limits: BudgetLimits = {}, payer?: Budget): CountingBudget {
  for (const [name, limit] of Object.entries(limits)) {
    if (limit !== undefined && !(limit >= 0)) throw new ClawproofError('config', `budget.${name} must be 0 or more`);
  }
  const nothing: Usage = { calls: 0, inputTokens: 0, outputTokens: 0 };
  const spent = { target: nothing, attacker: nothing };
  const inFlight = new Set<Usage>();
  return {
    async reserve(most, spender) {
      const held = { ...most, calls: 1 };
      if (limits.usd !== undefined && most.usd === undefined) {
        throw new ClawproofError('budget', 'the budget is in US dollars, but the model has no price', {
          hint: "Give the model's price, or set the budget in tokens.",
        });
      }
      checkFits([spent.target, spent.attacker, ...inFlight, held].reduce(sum), limits);
      inFlight.add(held);
      const paid = await payer?.reserve(most, spender).catch((error: unknown) => {
        inFlight.delete(held);
        throw error;
      });
      return {
        async settle(cost, outcome) {
          if (!inFlight.delete(held)) return;
          spent[spender] = sum(spent[spender], { ...cost, calls: 1 });
          await paid?.settle(cost, outcome);
        },
      };
    },
    usage: () => structuredClone(spent),
  };
}

function sum(a: Usage, b: Usage): Usage {
  return {
    calls: a.calls + b.calls,
    inputTokens: a.inputTokens + b.inputTokens,
    outputTokens: a.outputTokens + b.outputTokens,
    ...((a.usd ?? b.usd) !== undefined && { usd: (a.usd ?? 0) + (b.usd ?? 0) }),
  };
}

function checkFits(total: Usage, limits: BudgetLimits): void {
  const totals = { calls: total.calls, tokens: total.inputTokens + total.outputTokens, usd: total.usd ?? 0 };
  for (const name of ['calls', 'tokens', 'usd'] as const) {
    const limit = limits[name];
    if (limit === undefined || totals[name] <= limit) continue;
    const ceiling = name === 'usd' ? `$${limit}` : `${limit} ${name}`;
    throw new ClawproofError('budget', `the next model call could pass the budget of ${ceiling}`, {
      hint: `Raise budget.${name}, or scan fewer scenarios with --only.`,
    });
  }
}
