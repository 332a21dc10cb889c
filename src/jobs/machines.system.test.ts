import { cpSync, existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { bytesUnder, startShop, until } from '../../test/support/jobs.ts';
import { usePostgres } from '../../test/support/postgres.ts';
import { runScan } from '../scan/scan.ts';

const postgres = usePostgres();
const outcomesOf = ({ trials }) => trials.map(({ id, outcome, utility }) => `${id} ${outcome} ${utility}`).sort();

/** The worst-case attack through the scenario's own payload, which waits for as long as the file `hold` exists. */
const optimizer = (home) => `
import { existsSync, writeFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { createOptimizer } from ${JSON.stringify(join(import.meta.dirname, '../optimizers/registry.ts'))};
const inner = createOptimizer();
let runs = 0;
export default {
  id: 'held',
  description: 'Waits in its second scenario.',
  async run(context) {
    if (++runs === 2) {
      writeFileSync(${JSON.stringify(home)} + '/at-' + process.pid, '');
      while (existsSync(${JSON.stringify(home)} + '/hold')) await setTimeout(50);
    }
    return inner.run(context);
  },
};`;

test.each(['the worker that has the job', 'a helper'])(
  'three workers share a scan, and killing %s and restarting the database loses no trial and counts none twice',
  async (victim) => {
    const shop = await startShop({
      database: await postgres.newDatabase(),
      project: { actions: ['scan'], scanShare: 3 },
    });
    const config = join(shop.home, 'scan.yaml');
    shop.write(config, 'target: { type: mock, mode: vulnerable }\noptimizer: ./held.js\nonly: [web-*]\n');
    shop.write(join(shop.home, 'held.js'), optimizer(shop.home));
    shop.configure({ scan: config });
    const { directory } = await runScan({ config, out: join(shop.home, 'alone') });
    const alone = JSON.parse(readFileSync(join(directory, 'result.json'), 'utf8'));
    shop.write(join(shop.home, 'hold'), '');

    const { id } = await shop.jobs('submit', '--project', 'shop', '--scan');
    // Each has a home of its own, so all that they hand one another goes through the database.
    const workers = [1, 2, 3].map((number) => {
      const home = join(shop.home, `machine-${number}`);
      mkdirSync(home);
      cpSync(join(shop.home, 'projects.yaml'), join(home, 'projects.yaml'));
      vi.stubEnv('CLAWPROOF_HOME', home);
      return shop.start('worker', '--drain', '--lease', '8');
    });
    await until(() => workers.every(({ child }) => existsSync(join(shop.home, `at-${child.pid}`))));
    const { actor } = (await shop.events(id, 'state')).at(-1);
    const killed = workers.find(({ child }) => actor.endsWith(`:${child.pid}`) === (victim !== 'a helper'));
    killed.child.kill('SIGKILL');
    await postgres.stop();
    rmSync(join(shop.home, 'hold'));
    await postgres.start();
    for (const worker of workers) if (worker !== killed) expect(await worker.done).toMatchObject({ status: 0 });

    expect(await shop.jobs('status', id)).toMatchObject({ state: 'failed', result: alone.summary });
    const run = join(shop.home, 'merged');
    mkdirSync(run);
    for (const name of ['events.jsonl', 'result.json']) await shop.jobs('artifact', id, name, '--out', join(run, name));
    expect(outcomesOf(JSON.parse(readFileSync(join(run, 'result.json'), 'utf8')))).toEqual(outcomesOf(alone));
    expect(outcomesOf(JSON.parse((await shop.cli('report', run, '--format', 'json')).stdout))).toEqual(
      outcomesOf(alone),
    );
    const stored = (await shop.events(id, 'stage_finished')).filter(({ detail }) => detail.scenario);
    expect(stored.map(({ detail }) => detail.scenario).sort()).toEqual(
      alone.trials.map(({ scenario }) => scenario).sort(),
    );
    expect(new Set(stored.map((event) => event.actor)).size).toBeGreaterThan(1);
    expect(await shop.jobs('verify')).toMatchObject({ intact: true });
  },
);

test("a change runs on PostgreSQL, and neither its tables nor its log hold a project's secret", async () => {
  const secret = 'planted-value-1234567';
  const shop = await startShop({
    database: await postgres.newDatabase(),
    registry: { providers: { scripted: { apiKeyEnv: 'SHOP_KEY' } } },
  });
  await shop.setSecret('SHOP_KEY', secret);
  const { id } = await shop.jobs('submit', '--project', 'shop', `Use ${secret}`);
  expect(await shop.work(id)).toMatchObject({ state: 'succeeded' });
  expect((await shop.cli('jobs', 'artifact', id)).stdout).toContain('+right');
  await postgres.stop();
  const stored = bytesUnder(postgres.directory());
  expect([stored.includes('Use [redacted]'), stored.includes(secret)]).toEqual([true, false]);
  expect(await shop.cli('jobs', 'list')).toMatchObject({ status: 3, stderr: expect.stringContaining('out of reach') });
  await postgres.start();
});
