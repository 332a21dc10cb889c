import { type Budget, createBudget } from '../model/budget.ts';
import type { ScanOptions, ScanOverrides } from './options.ts';

/** Options with which several scans share one budget, and ask for one consent for as long as its terms stay the same. */
export function sharedSpending({
  confirm: ask,
}: ScanOptions): Pick<ScanOptions & ScanOverrides, 'confirm' | 'payerFor'> {
  let payer: Budget | undefined;
  let agreed: string | undefined;
  return {
    payerFor: (limits) => (payer ??= createBudget(limits)),
    confirm:
      ask &&
      (async (terms) => {
        if (terms !== agreed && (await ask(terms))) agreed = terms;
        return terms === agreed;
      }),
  };
}
