import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { startShop } from '../../test/support/jobs.ts';
import { PACKAGE_ROOT } from '../core/package.ts';
import { JobService } from './service.ts';

const agent = (id, more = {}) => ({ channel: 'chat', id, kind: 'agent', owner: false, ...more });
const change = { kind: 'change', project: 'shop', text: 'Go' };

test("one principal cannot reach another's job, or tell it from one that does not exist", async () => {
  const shop = await startShop();
  const jobs = new JobService(await shop.openEngine());
  const { id } = await jobs.submit(agent('a'), change);
  const others = [agent('b'), agent('a', { channel: 'mail' }), agent('a', { projects: ['other'] })];
  for (const other of others) {
    const answers = await Promise.all([
      jobs.status(other, id),
      jobs.events(other, id),
      jobs.artifact(other, id, 'patch'),
      jobs.cancel(other, id),
      jobs.resume(other, id),
      jobs.decide({ ...other, kind: 'person' }, id, 'approve'),
    ]);
    for (const answer of answers)
      expect(answer).toEqual({ refused: 'unknown_job', message: `there is no job "${id}"` });
    expect(await jobs.list(other)).toEqual([]);
  }
  expect(await jobs.list(agent('a'))).toMatchObject([{ id, state: 'queued', principal: 'chat:a' }]);
});

test('a key is made of channel, sender, chat and message, and no separator makes two collide', async () => {
  const shop = await startShop();
  const jobs = new JobService(await shop.openEngine());
  const deliveries = [
    [agent('a'), { chat: 'x', message: 'y\u001fz' }],
    [agent('a'), { chat: 'x\u001fy', message: 'z' }],
    [agent('b'), { chat: 'x', message: 'y\u001fz' }],
    [agent('a', { channel: 'mail' }), { chat: 'x', message: 'y\u001fz' }],
  ];
  for (const created of [true, false]) {
    for (const [who, origin] of deliveries) expect(await jobs.submit(who, change, origin)).toMatchObject({ created });
  }
});

test('anyone but the owner gets one answer for an unknown and a forbidden project, and chooses no budget or path', async () => {
  const shop = await startShop({ project: { actions: ['inspect'] } });
  const jobs = new JobService(await shop.openEngine());
  const forbidden = await jobs.submit(agent('a'), change);
  expect(await jobs.submit(agent('a', { projects: [] }), change)).toEqual(forbidden);
  shop.configure(null);
  expect(await jobs.submit(agent('a'), change)).toEqual(forbidden);
  expect(forbidden.refused).toBe('unknown_project');
  for (const extra of [{ budget: 'default' }, { path: '/' }]) {
    expect(await jobs.submit(agent('a'), { ...change, ...extra })).toMatchObject({ refused: 'invalid_request' });
  }
});

test('an agent cannot approve its own job, and does not learn the user name of the owner who decides it', async () => {
  const shop = await startShop({ registry: { budgets: { default: { job: { minutes: 0 } } } } });
  const jobs = new JobService(await shop.openEngine());
  const { id } = await jobs.submit(agent('a'), change);
  await shop.work(id);
  expect(await jobs.decide(agent('a'), id, 'approve')).toMatchObject({ refused: 'not_permitted' });
  expect(await shop.events(id, 'refused')).toMatchObject([{ actor: 'chat:a', detail: { operation: 'approve' } }]);
  expect(await jobs.status(agent('a'), id)).toMatchObject({ state: 'waiting_approval' });

  const { id: denied } = await jobs.submit(agent('a'), change);
  await shop.work(denied);
  for (const [job, decision, reason] of [
    [id, 'approve', '"budget" was approved by the owner'],
    [denied, 'deny', '"budget" was denied by the owner'],
  ]) {
    await shop.jobs(decision, job);
    const status = await jobs.status(agent('a'), job);
    expect(status.reason).toBe(reason);
    const refused = await jobs.decide(agent('a', { kind: 'person' }), job, 'approve');
    expect(JSON.stringify([status, refused, await jobs.events(agent('a'), job)])).not.toContain('cli:');
  }
});

test("anyone but the owner is told neither a fault's cause nor another project's name", async () => {
  const shop = await startShop();
  const jobs = new JobService(await shop.openEngine());
  const { id } = await jobs.submit(agent('a'), change);
  shop.configure({ path: `${shop.path}-moved` });
  expect(await shop.work(id)).toMatchObject({ state: 'interrupted', reason: expect.stringContaining(shop.home) });
  expect((await shop.cli('jobs', 'approve', id)).stderr).toContain(shop.home);
  const refused = await jobs.decide(agent('a', { kind: 'person' }), id, 'approve');
  shop.configure(null, { projects: { shop: null, hidden: { path: shop.path } } });
  await shop.jobs('resume', id);
  expect(await shop.work(id)).toMatchObject({ state: 'failed', reason: expect.stringContaining('hidden') });
  const told = JSON.stringify([refused, await jobs.status(agent('a'), id), await jobs.events(agent('a'), id)]);
  for (const word of [shop.home, 'hidden', `:${process.pid}"`]) expect(told).not.toContain(word);
});

test('a request can be piped in, and a reader that leaves early does not crash a command', async () => {
  const shop = await startShop();
  const args = ['jobs', 'submit', '--project', 'shop', '-'];
  const child = spawn(process.execPath, [join(PACKAGE_ROOT, 'bin/clawproof.js'), ...args]);
  child.stdout.destroy();
  child.stdin.end('\uFEFFAdd tea\nand coffee\n');
  expect(await Promise.all([text(child.stderr), once(child, 'close')])).toEqual(['', [0, null]]);
  expect(await shop.jobs('list')).toMatchObject([{ request: { text: 'Add tea\nand coffee' } }]);
});
