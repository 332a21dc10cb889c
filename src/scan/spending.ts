import { type BudgetLimits, createBudget } from '../model/budget.ts';
import type { ScanOptions, ScanOverrides } from './options.ts';

/** Options with which several scans share one budget, and ask for one consent for as long as its terms stay the same. */
export function sharedSpending({
  confirm: ask,
}: ScanOptions): Pick<ScanOptions & ScanOverrides, 'confirm' | 'payerFor'> {
  const limits: BudgetLimits = {};
  const payer = createBudget(limits);
  let agreed: string | undefined;
  return {
    // The latest limits hold, for all that has been spent.
    payerFor({ calls, tokens, usd }) {
      Object.assign(limits, { calls, tokens, usd });
      return payer;
    },
    confirm:
      ask &&
      (async (terms) => {
        if (terms !== agreed && (await ask(terms))) agreed = terms;
        return terms === agreed;
      }),
  };
}
