import { expect, test } from 'vitest';
import { FIX, runs, startShop } from '../../../test/support/jobs.ts';

test("a follow-up starts from a job's branch, under today's controls, and a merge names the commits before it", async () => {
  const shop = await startShop({ project: { approvals: { merge: 'auto' }, corrections: 0 } });
  const waiting = await shop.submit();
  const early = await shop.cli('jobs', 'submit', '--follows', waiting, 'More');
  expect(early).toMatchObject({ status: 2, stderr: expect.stringContaining('has ended and left a branch') });
  const first = await shop.work(waiting);

  shop.script.implementer = runs('echo none > src/empty.txt');
  const { id } = await shop.jobs('submit', '--follows', first.id, '--merge', 'Also handle the empty case');
  const { base, approval, result } = await shop.work(id);
  expect(base).toBe(first.result.commit);
  expect(approval.summary).toMatch(/also sends 1 earlier commit that the remote lacks: "\w+ Make the value right"/);
  await shop.jobs('approve', id);
  expect((await shop.work(id)).state).toBe('succeeded');
  expect(shop.git('-C', shop.remote, 'rev-list', 'main').split('\n')).toEqual([result.commit, base, shop.base]);

  shop.commit({ '.clawproof/policy.yaml': 'protect: [src/empty.txt]\n' });
  expect(await shop.run('--follows', first.id)).toMatchObject({
    state: 'failed',
    reason: expect.stringContaining('is protected'),
  });
});

test('a push that would send unpushed commits asks, even under auto, and one that would not does not', async () => {
  const shop = await startShop({ project: { approvals: { push: 'auto' } } });
  const unpushed = shop.commit({ 'README.md': 'Not for others yet.\n' });
  const { state, approval } = await shop.run('--push');
  expect(state).toBe('waiting_approval');
  expect(approval.summary).toContain(`the remote lacks: "${unpushed.slice(0, 12)} Work"`);
  expect(shop.branches(shop.remote)).toEqual(['main']);

  // The remote gets the commit, and another on top that the owner has not fetched.
  shop.git('push', shop.remote, 'main');
  const theirs = shop.git('-C', shop.remote, 'commit-tree', '-p', 'main', '-m', 'Theirs', 'main^{tree}');
  shop.git('-C', shop.remote, 'update-ref', 'refs/heads/main', theirs);
  expect((await shop.run('--push')).state).toBe('succeeded');
});

test("a follow-up installs no dependency of an earlier job's that nobody agreed to", async () => {
  const shop = await startShop({
    project: { write: ['src/**', 'requirements.txt'] },
    script: { implementer: runs(`${FIX}; echo unheard-of > requirements.txt`) },
  });
  const first = await shop.run();
  shop.configure({ setup: { command: ['true'] } });
  expect(await shop.run('--follows', first.id)).toMatchObject({
    approval: { action: 'dependencies', args: { lines: ['+unheard-of'] } },
    spent: { calls: 0 },
  });
});
