import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runs, startShop, until } from '../../test/support/jobs.ts';

const times = (count, start) => Promise.all(Array.from({ length: count }, () => start().done));
const linesOf = (file) => (existsSync(file) ? readFileSync(file, 'utf8').trim().split('\n') : []);

/** Holds the next call of a role, and resolves with what lets it go on. */
function holdNextCall(shop, role) {
  const [arrived, released] = [Promise.withResolvers(), Promise.withResolvers()];
  shop.script[role] = () => {
    delete shop.script[role];
    arrived.resolve(released.resolve);
    return released.promise;
  };
  return arrived.promise;
}

/** Whether a `sleep` of this unusual length is running, in any sandbox. */
function isRunning(marker) {
  return readdirSync('/proc').some((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8') === `sleep\0${marker}\0`;
    } catch {
      return false;
    }
  });
}

test('20 processes that submit one key make one job', async () => {
  const shop = await startShop();
  const results = await times(20, () =>
    shop.start('jobs', 'submit', '--project', 'shop', '--message-id', 'm', '--json', 'Go'),
  );
  expect(results.map(({ stderr }) => stderr).join('')).toBe('');
  const receipts = results.map(({ stdout }) => JSON.parse(stdout));
  expect(receipts.filter(({ created }) => created)).toHaveLength(1);
  expect([...new Set(receipts.map(({ id }) => id))]).toEqual((await shop.jobs('list')).map(({ id }) => id));
  expect(await shop.jobs('verify')).toMatchObject({ intact: true, entries: 1 });
});

test('8 workers never exceed a shared budget', async () => {
  const shop = await startShop({ registry: { budgets: { default: { day: { calls: 5 } } } } });
  // No call is answered until every job has asked for one, so all that the budget allows are in flight together.
  const everyoneAsked = Promise.withResolvers();
  shop.script.planner = () => everyoneAsked.promise;
  for (let job = 0; job < 8; job++) await shop.submit();
  const workers = times(8, () => shop.start('worker', '--drain', '--lease', '120'));
  await until(async () => shop.calls.length + (await shop.jobs('list', '--state', 'waiting_approval')).length >= 8);
  everyoneAsked.resolve('No plan.');
  expect((await workers).map(({ status }) => status)).toEqual(Array(8).fill(0));
  expect(shop.calls).toHaveLength(5);
  expect(await shop.jobs('list', '--state', 'waiting_approval')).toHaveLength(8);
  expect(await shop.jobs('verify')).toMatchObject({ intact: true });
});

test('racing approvers decide once, and racing workers consume the approval once', async () => {
  const shop = await startShop({ project: { approvals: { push: 'ask' } } });
  const pushes = join(shop.home, 'pushes');
  shop.write(join(shop.remote, 'hooks/pre-receive'), `#!/bin/sh\ncat >> ${pushes}\n`, 0o755);
  const { id } = await shop.run('--push');
  const decisions = await times(3, () => shop.start('jobs', 'approve', id));
  expect(decisions.map(({ status }) => status).sort((a, b) => a - b)).toEqual([0, 2, 2]);
  await times(3, () => shop.start('worker', '--drain'));
  expect((await shop.jobs('status', id)).state).toBe('succeeded');
  expect(await shop.events(id, 'approval_consumed')).toHaveLength(1);
  expect(linesOf(pushes)).toHaveLength(1);
});

test('a paused worker that lost its lease cannot write', async () => {
  const shop = await startShop();
  const id = await shop.submit();
  const staleCall = holdNextCall(shop, 'implementer');
  const stale = shop.start('worker', '--lease', '1');
  const answerStale = await staleCall;
  // Paused while it held the write lock, the worker would stop everyone else too.
  const engine = await shop.openEngine();
  await engine.store.write(async () => {
    stale.child.kill('SIGSTOP');
    await until(() => /^State:\tT/m.test(readFileSync(`/proc/${stale.child.pid}/status`, 'utf8')));
  });
  const freshCall = holdNextCall(shop, 'implementer');
  const fresh = shop.start('worker', '--drain');
  const answerFresh = await freshCall;

  const before = await shop.jobs('events', id);
  answerStale({ sh: 'echo stale > src/stale.txt' });
  stale.child.kill('SIGCONT');
  await until(() => readdirSync(join(shop.home, 'jobs/work')).length === 1);
  stale.child.kill('SIGTERM');
  await stale.done;
  expect(await shop.jobs('events', id)).toEqual(before);

  answerFresh({ sh: 'echo right > src/value.txt' });
  await fresh.done;
  const { state, result } = await shop.jobs('status', id);
  expect(state).toBe('succeeded');
  expect(shop.git('diff', '--name-only', 'main', result.branch)).toBe('src/value.txt');
});

test('SIGKILL at each stage loses no job and repeats no effect', async () => {
  const test = {
    command: ['sh', '-c', 'test -e /gate/open || grep wrong src/value.txt || sleep 600.25; grep right src/value.txt'],
  };
  const shop = await startShop({
    project: { approvals: { push: 'auto' }, test, mounts: [{ host: 'gate', path: '/gate' }] },
  });
  const [pushes, open] = [join(shop.home, 'pushes'), join(shop.home, 'gate/open')];
  shop.write(join(shop.home, 'gate/shut'), '');
  // The hook keeps the push from returning after it has taken effect.
  const hook = `#!/bin/sh\ncat >> ${pushes}\nwhile [ -e ${open} ]; do sleep 0.1; done\n`;
  shop.write(join(shop.remote, 'hooks/post-receive'), hook, 0o755);
  const id = await shop.submit('--push');
  const killWhen = async (moment) => {
    const { child, done } = shop.start('worker', '--lease', '1');
    await moment;
    child.kill('SIGKILL');
    await done;
  };

  await killWhen(holdNextCall(shop, 'planner'));
  await killWhen(holdNextCall(shop, 'implementer'));
  shop.script.implementer = runs('echo nearly > src/value.txt');
  await killWhen(until(() => isRunning('600.25')));
  await until(() => !isRunning('600.25'));
  shop.write(open, '');
  for (const role of ['corrector', 'reviewer', 'security']) await killWhen(holdNextCall(shop, role));
  await killWhen(until(() => existsSync(pushes)));
  rmSync(open);

  const { state, result } = await shop.work(id);
  expect(state).toBe('succeeded');
  const finished = (await shop.events(id, 'stage_finished')).map(({ detail }) => detail.stage);
  expect(finished).toEqual(['plan', 'implement', 'validate', 'correct', 'validate', 'review', 'security', 'deliver']);
  expect(linesOf(pushes)).toEqual([expect.stringContaining(result.commit)]);
  expect(await shop.events(id, 'approval_consumed')).toHaveLength(1);
  const lost = (await shop.events(id, 'call')).filter(({ detail }) => detail.outcome === 'unknown');
  expect(lost.map(({ detail }) => detail.tokens > 1000)).toEqual(Array(5).fill(true));
  expect(readdirSync(join(shop.home, 'jobs/work'))).toEqual([]);
  expect(await shop.jobs('verify')).toMatchObject({ intact: true });
});

test('stopping a worker returns its job to the queue, and cancelling a job stops its process', async () => {
  const shop = await startShop({ script: { planner: runs('sleep 600.5') } });
  const id = await shop.submit();
  const follower = shop.start('jobs', 'events', id, '--follow', '--json');
  for (const [stop, state] of [
    [(worker) => worker.child.kill('SIGTERM'), 'queued'],
    [() => shop.jobs('cancel', id), 'cancelled'],
  ]) {
    const worker = shop.start('worker', '--drain');
    await until(() => isRunning('600.5'));
    await stop(worker);
    expect((await worker.done).status).toBe(0);
    expect(isRunning('600.5')).toBe(false);
    expect((await shop.jobs('status', id)).state).toBe(state);
  }
  const followed = (await follower.done).stdout.trim().split('\n');
  expect(followed.map((line) => JSON.parse(line))).toEqual(await shop.jobs('events', id));
});
