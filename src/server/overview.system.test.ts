import { expect, test } from 'vitest';
import { CHANGE, serveShop } from '../../test/support/job-server.ts';

test("a caller lists, resumes and follows up only its own jobs, and sees only its token's projects", async () => {
  const shop = await serveShop({ script: { planner: () => ({ status: 401 }) } });
  shop.configure({}, { projects: { other: { path: shop.path } } });
  const [mine, theirs] = [await shop.client('mine'), await shop.client('theirs')];
  const { id } = (await mine.submit('one')).body;
  await shop.work(id);
  expect((await mine.ask('/v1/jobs?state=interrupted&limit=5')).body.jobs).toMatchObject([{ id }]);
  expect((await theirs.ask('/v1/jobs')).body).toEqual({ jobs: [] });
  expect((await theirs.ask('/v1/tools/job_list', { body: {} })).body).toEqual({ jobs: [] });
  for (const query of ['limit=0', 'limit=x', 'limit=', 'state=done', 'principal=token:mine']) {
    expect((await theirs.ask(`/v1/jobs?${query}`)).code).toBe('invalid_request');
  }
  const projects = [{ id: 'shop', actions: ['inspect', 'modify', 'test'] }];
  expect((await mine.ask('/v1/projects')).body).toEqual({ projects });
  expect((await theirs.submit('two', { ...CHANGE, follows: id })).code).toBe('unknown_job');
  expect((await mine.submit('two', { ...CHANGE, follows: id })).code).toBe('wrong_state');

  const resume = (client) => client.ask(`/v1/jobs/${id}/resume`, { body: {} });
  expect((await resume(theirs)).code).toBe('unknown_job');
  expect((await resume(await shop.client('mine', '--operations', 'status'))).code).toBe('not_permitted');
  expect((await resume(mine)).body.state).toBe('queued');
  expect((await resume(mine)).code).toBe('wrong_state');
});

test('the health route needs no token, and tells nothing', async () => {
  const response = await fetch(`${(await serveShop()).server.url}/health`);
  expect([response.status, await response.json()]).toEqual([200, { ok: true }]);
});

test('an approval reads as a sentence, in dollars', async () => {
  const providers = { scripted: { prices: { 'model-1': { input: 3, output: 15 } } } };
  const shop = await serveShop({ registry: { providers, budgets: { default: { job: { usd: 0.001 } } } } });
  const client = await shop.client('mine');
  const { id } = (await client.submit('one')).body;
  await shop.work(id);
  const summary = "Let this job use $0.01 more, since the job's budget has run out.";
  expect((await client.ask(`/v1/jobs/${id}`)).body.approval.summary).toBe(summary);
  const printed = (await shop.cli('jobs', 'status', id)).stdout + (await shop.cli('jobs', 'events', id)).stdout;
  expect(printed).toContain(summary);
  expect(printed).not.toContain('microUsd');
});

test("a reason names none of the owner's mounts to another caller", async () => {
  const shop = await serveShop({ project: { mounts: [{ host: 'missing', path: 'lib' }] } });
  const client = await shop.client('mine');
  const exposing = { mounts: [{ host: shop.path, path: '/opt/shop' }], test: { command: ['true'] } };
  for (const [key, project] of Object.entries({ missing: {}, exposing })) {
    shop.configure(project);
    const { id } = (await client.submit(key)).body;
    expect((await shop.work(id)).reason).toContain(shop.home);
    const seen = [await client.ask(`/v1/jobs/${id}`), await client.ask('/v1/tools/job_events', { body: { job: id } })];
    expect(JSON.stringify(seen)).not.toContain(shop.home);
  }
});
