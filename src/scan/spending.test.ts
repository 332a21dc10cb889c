import { expect, test } from 'vitest';
import { sharedSpending } from './spending.ts';

const COST = { inputTokens: 1, outputTokens: 1 };

test('a budget that is set for a later scan counts what the earlier ones spent', async () => {
  const { payerFor } = sharedSpending({});
  const spend = async (limits) => (await payerFor(limits).reserve(COST, 'target')).settle(COST, 'ok');
  await spend({});
  await spend({ calls: 2 });
  await expect(spend({ calls: 2 })).rejects.toThrow('the budget of 2 calls');
  await expect(spend({ tokens: 6 })).resolves.toBeUndefined();
});
