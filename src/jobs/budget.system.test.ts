import { expect, test } from 'vitest';
import { runs, startShop } from '../../test/support/jobs.ts';

const budget = (entry) => ({ budgets: { default: entry } });

test('a strict budget pauses before the call that would pass it, and goes on once approved', async () => {
  const shop = await startShop({ registry: budget({ job: { calls: 3 } }) });
  const { id, ...paused } = await shop.run();
  expect(paused).toMatchObject({
    state: 'waiting_approval',
    spent: { calls: 3, tokens: 300 },
    approval: { action: 'budget', args: { dimension: 'calls', period: 'job', extension: 4 } },
  });
  expect(shop.calls).toHaveLength(3);
  await shop.jobs('approve', id);
  expect(await shop.work(id)).toMatchObject({ state: 'succeeded', spent: { calls: 5 } });
});

test.each([
  ['tokens', { tokens: 500 }],
  ['microUsd', { usd: 0.001 }],
])('a call whose greatest cost does not fit in %s is never made', async (dimension, job) => {
  const providers = { scripted: { prices: { 'model-1': { input: 3, output: 15 } } } };
  const shop = await startShop({ registry: { ...budget({ job }), providers } });
  expect((await shop.run()).approval.args).toMatchObject({ dimension });
  expect(shop.calls).toEqual([]);
});

test('time runs out even while no call is made', async () => {
  const shop = await startShop({
    registry: budget({ job: { minutes: 0.03 } }),
    script: { planner: runs('sleep 600') },
  });
  const { approval, spent } = await shop.run();
  expect(approval.args).toMatchObject({ dimension: 'ms' });
  expect(spent.seconds).toBeGreaterThanOrEqual(1.8);
});

test('a soft budget records the overrun, and money follows the prices', async () => {
  const providers = { scripted: { prices: { 'model-1': { input: 10, output: 100 } } } };
  const shop = await startShop({
    registry: { ...budget({ mode: 'soft', job: { calls: 1 } }), providers },
    script: { implementer: () => 'Nothing to do.' },
  });
  const { id, ...status } = await shop.run();
  expect(status).toMatchObject({ reason: 'the implementer changed nothing', spent: { calls: 2, usd: 0.0038 } });
  expect(await shop.events(id, 'budget_exceeded')).toMatchObject([{ detail: { dimension: 'calls', mode: 'soft' } }]);
});
