import { expect, onTestFinished, test, vi } from 'vitest';
import { FIX, runs, startShop } from '../../../test/support/jobs.ts';
import { APPROVAL_LIFETIME_MS } from '../store/approvals.ts';

function skipAhead(ms) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + ms });
  onTestFinished(() => vi.useRealTimers());
}

test('an approval is bound to one commit and destination, expires, and is used once', async () => {
  const shop = await startShop({ project: { approvals: { push: 'ask' } } });
  shop.git('branch', 'clawproof');
  const { id, state, approval, result } = await shop.run('--push');
  expect(state).toBe('waiting_approval');
  // The name avoids a branch that is in the way, and stays when that branch goes.
  expect(shop.branches()).toEqual(['clawproof', `clawproof-${id}`, 'main']);
  shop.git('branch', '--delete', 'clawproof');
  expect(approval.args).toEqual({
    remote: shop.remote,
    ref: `refs/heads/${result.branch}`,
    from: '',
    commit: result.commit,
  });

  skipAhead(APPROVAL_LIFETIME_MS);
  expect(await shop.cli('jobs', 'approve', id)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('expired'),
  });
  await shop.jobs('resume', id);
  await shop.work(id);
  expect(await shop.cli('jobs', 'approve', id, '--approval', approval.id)).toMatchObject({ status: 2 });
  await shop.jobs('approve', id);

  skipAhead(APPROVAL_LIFETIME_MS);
  expect((await shop.work(id)).state).toBe('waiting_approval');
  expect(shop.branches(shop.remote)).toEqual(['main']);

  await shop.jobs('approve', id);
  shop.git('branch', '--force', result.branch, shop.commit({ 'README.md': 'Swapped in.\n' }));
  expect((await shop.work(id)).state).toBe('succeeded');
  expect(shop.git('-C', shop.remote, 'rev-parse', result.branch)).toBe(result.commit);
  expect(await shop.events(id, 'approval_consumed')).toMatchObject([{ detail: { fingerprint: approval.fingerprint } }]);
  expect(await shop.cli('jobs', 'approve', id)).toMatchObject({ status: 2 });
});

test('a merge only moves the remote on from the base, and needs a new approval after it failed', async () => {
  const shop = await startShop({ project: { approvals: { merge: 'ask' } } });
  const { id, result } = await shop.run('--merge');
  const theirs = shop.commit({ 'README.md': 'Someone else was faster.\n' });
  shop.git('push', shop.remote, 'main');
  await shop.jobs('approve', id);
  expect(await shop.work(id)).toMatchObject({
    state: 'interrupted',
    reason: expect.stringContaining("not at the job's base"),
  });
  expect(shop.git('-C', shop.remote, 'rev-parse', 'main')).toBe(theirs);

  shop.git('-C', shop.remote, 'update-ref', 'refs/heads/main', shop.base);
  await shop.jobs('resume', id);
  expect((await shop.work(id)).state).toBe('waiting_approval');
  await shop.jobs('approve', id);
  expect((await shop.work(id)).state).toBe('succeeded');
  expect(shop.git('-C', shop.remote, 'rev-parse', 'main')).toBe(result.commit);
  expect(shop.git('rev-parse', 'main')).toBe(theirs);
});

test('a deletion asks first, and an approved push does not happen once the owner denies pushes', async () => {
  const shop = await startShop({
    files: { 'src/orders.txt': 'All the orders.\n' },
    project: { approvals: { push: 'ask' } },
    script: { implementer: runs(`${FIX}; rm src/orders.txt`) },
  });
  const { id, approval } = await shop.run('--push');
  expect(approval).toMatchObject({ action: 'destructive', args: { deletes: ['src/orders.txt'] } });
  expect(shop.branches()).toEqual(['main']);
  await shop.jobs('approve', id);
  expect((await shop.work(id)).approval.action).toBe('push');
  await shop.jobs('approve', id);
  shop.configure({ approvals: { push: 'deny' } });
  expect(await shop.work(id)).toMatchObject({ state: 'failed', reason: expect.stringContaining('denies "push"') });
  expect(shop.branches(shop.remote)).toEqual(['main']);
});

test("the use of a provider's key can need approval, and a denial cancels the job", async () => {
  const shop = await startShop({
    project: { approvals: { secrets: 'ask' } },
    registry: { providers: { scripted: { apiKeyEnv: 'SHOP_MODEL_KEY' } } },
  });
  const { id } = await shop.run();
  expect((await shop.cli('jobs', 'status', id)).stdout).toMatch(
    /^asks +Use the secret SHOP_MODEL_KEY for calls to http/m,
  );
  expect(await shop.jobs('deny', id)).toMatchObject({
    state: 'cancelled',
    reason: expect.stringContaining('denied by cli:'),
  });
  expect((await shop.work(id)).state).toBe('cancelled');
  expect(shop.calls).toEqual([]);
});
