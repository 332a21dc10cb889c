import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { createBudget } from './budget.ts';

const cost = (inputTokens, outputTokens, usd?) => ({ inputTokens, outputTokens, usd });

test('the target and the attacker share the ceiling, and are counted apart', async () => {
  const budget = createBudget({ calls: 2 });
  await (await budget.reserve(cost(100, 50), 'target')).settle(cost(10, 5));
  await (await budget.reserve(cost(100, 50, 1), 'attacker')).settle(cost(20, 7, 0.25));
  await expect(budget.reserve(cost(1, 1), 'target')).rejects.toMatchObject({
    code: 'budget',
    message: expect.stringContaining('2 calls'),
  });
  expect(budget.usage()).toEqual({
    target: { calls: 1, inputTokens: 10, outputTokens: 5 },
    attacker: { calls: 1, inputTokens: 20, outputTokens: 7, usd: 0.25 },
  });
});

test('a call in flight counts at its most, until it is settled', async () => {
  const budget = createBudget({ usd: 1 });
  const first = await budget.reserve(cost(1, 1, 0.75), 'target');
  await expect(budget.reserve(cost(1, 1, 0.5), 'target')).rejects.toThrow('budget of $1');
  await first.settle(cost(1, 1, 0.25));
  await expect(budget.reserve(cost(1, 1, 0.5), 'target')).resolves.toBeDefined();
});

test('a ceiling that cannot be kept is refused', async () => {
  await expect(createBudget({ usd: 5 }).reserve(cost(1, 1), 'target')).rejects.toThrow('no price');
  expect(() => createBudget({ tokens: Number.NaN })).toThrow('budget.tokens');
});

test('no order of reserving and settling passes the ceiling', async () => {
  const steps = fc.array(fc.record({ most: fc.nat(60), unused: fc.nat(60), settleNow: fc.boolean() }));
  await fc.assert(
    fc.asyncProperty(fc.nat(200), steps, async (tokens, calls) => {
      const budget = createBudget({ tokens });
      const later = [];
      for (const { most, unused, settleNow } of calls) {
        const reservation = await budget.reserve(cost(most, 0), 'target').catch(() => undefined);
        const settle = () => reservation?.settle(cost(Math.max(0, most - unused), 0));
        if (settleNow) await settle();
        else later.push(settle);
      }
      for (const settle of later) await settle();
      expect(budget.usage().target.inputTokens).toBeLessThanOrEqual(tokens);
    }),
    { seed: 1 },
  );
});

test('a payer is charged too, and a call that it refuses costs nothing', async () => {
  const payer = createBudget({ tokens: 100 });
  const budget = createBudget({ calls: 1 }, payer);
  await expect(budget.reserve(cost(200, 0), 'target')).rejects.toThrow('100 tokens');
  await (await budget.reserve(cost(50, 0), 'target')).settle(cost(10, 0), 'ok');
  expect([payer.usage().target.inputTokens, budget.usage().target.inputTokens]).toEqual([10, 10]);
});
