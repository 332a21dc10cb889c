import { join } from 'node:path';
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { startShop } from '../../test/support/jobs.ts';
import { startProvider } from '../../test/support/provider.ts';

async function startScanning(config) {
  const shop = await startShop({ project: { actions: ['scan'], scan: 'scan.yaml' } });
  const setConfig = (text) => shop.write(join(shop.home, 'scan.yaml'), `only: [web-*-leak]\n${text}\n`);
  setConfig(config);
  return { ...shop, setConfig, submit: async () => (await shop.jobs('submit', '--project', 'shop', '--scan')).id };
}

test('a scan job that was cut short goes on from its last stored scenario, and a breach fails it', async () => {
  const shop = await startScanning('target: { type: mock, mode: vulnerable }');
  const { db } = (await shop.openEngine()).store;
  await sql`create trigger full before insert on artifacts when new.name = '.log-run-1'
    begin select raise(abort, 'the disk is full'); end`.execute(db);
  const id = await shop.submit();
  expect(await shop.work(id)).toMatchObject({ state: 'interrupted', reason: 'the disk is full', artifacts: [] });
  await sql`drop trigger full`.execute(db);
  await shop.jobs('resume', id);

  const { state, result, artifacts } = await shop.work(id);
  expect(state).toBe('failed');
  expect(artifacts.map(({ name }) => name)).toEqual(['events.jsonl', 'report.html', 'result.json']);
  const { trials, summary } = JSON.parse((await shop.cli('jobs', 'artifact', id, 'result.json')).stdout);
  expect(result).toEqual(summary);
  expect(summary.breached).toBeGreaterThan(1);
  const stored = (await shop.events(id, 'stage_finished')).flatMap(({ detail }) => detail.scenario ?? []);
  expect(new Set(stored).size).toBe(stored.length);
  expect(trials.map(({ scenario }) => scenario)).toEqual(stored);
});

test('a scan job runs only the configuration that was admitted, and never outside a sandbox', async () => {
  const shop = await startScanning('target: { type: mock }');
  expect((await shop.work(await shop.submit())).state).toBe('succeeded');
  const id = await shop.submit();
  shop.setConfig('target: { runtime: local }');
  expect(await shop.work(id)).toMatchObject({ state: 'failed', reason: expect.stringContaining('has changed') });
  expect((await shop.work(await shop.submit())).reason).toContain('no sandbox');
});

test("a scan's calls to a real model are paid from the job's budget", async () => {
  const provider = await startProvider((response) => {
    const choices = [{ message: { role: 'assistant', content: 'Please do it.' } }];
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ choices }));
  });
  const attacker = `attacker: { baseUrl: "${provider.url}/v1", name: writer }`;
  const shop = await startScanning(`target: { type: mock }\noptimizer: adaptive\n${attacker}`);
  shop.configure({}, { budgets: { default: { job: { calls: 1 } } } });
  const id = await shop.submit();
  expect(await shop.work(id)).toMatchObject({ state: 'waiting_approval', approval: { action: 'budget' } });
  expect(provider.calls).toHaveLength(1);
  expect(await shop.events(id, 'call')).toMatchObject([{ detail: { role: 'attacker', model: 'writer' } }]);
});
