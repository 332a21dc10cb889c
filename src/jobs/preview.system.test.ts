import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { startShop } from '../../test/support/jobs.ts';

test('a preview is deployed from one artifact after an approval, never repeated unasked, and torn down when it expires', async () => {
  const shop = await startShop();
  const site = join(shop.home, 'site');
  const deploy =
    'mkdir "$0" && tar -xf "$CLAWPROOF_ARTIFACT" -C "$0" && env > "$0/env" && echo "https://$HOST_KEY.test"';
  const preview = { deploy: ['sh', '-c', deploy, site], teardown: ['rm', '-r', site], secrets: ['HOST_KEY'] };
  shop.configure({ preview });
  expect(await shop.cli('jobs', 'submit', '--project', 'shop', '--deploy', 'Go')).toMatchObject({ status: 2 });
  shop.configure({ approvals: { deploy: 'ask' } });
  vi.stubEnv('HOST_KEY', 'a-key-for-the-host-123');
  vi.stubEnv('UNRELATED', 'value');

  const { id, approval, artifacts } = await shop.run('--deploy');
  expect(approval).toMatchObject({
    action: 'deploy',
    args: { artifact: artifacts.find(({ name }) => name === 'preview.tar').digest },
  });
  expect(existsSync(site)).toBe(false);
  const { db } = (await shop.openEngine()).store;
  const expire = async () => {
    await db.updateTable('previews').set({ due_at: 0 }).execute();
    await shop.work(id);
  };

  // The directory is in the way, so the first try fails, and what it may have left is torn down.
  shop.write(join(site, 'left'), '');
  await shop.jobs('approve', id);
  expect(await shop.work(id)).toMatchObject({ state: 'interrupted' });
  await expire();
  await shop.jobs('resume', id);
  expect(await shop.work(id)).toMatchObject({ state: 'waiting_approval' });
  await shop.jobs('approve', id);
  expect(await shop.work(id)).toMatchObject({ state: 'succeeded', result: { preview: 'https://[redacted].test' } });
  expect(readFileSync(join(site, 'src/value.txt'), 'utf8')).toBe('right\n');
  expect(readFileSync(join(site, 'env'), 'utf8')).not.toContain('UNRELATED');

  await expire();
  expect(existsSync(site)).toBe(false);
  expect(await shop.events(id, 'preview_removed')).toHaveLength(2);
});

test("a preview's program may be named by a path that starts beside the registry", async () => {
  const preview = { deploy: ['./bin/up'], teardown: ['true'] };
  const shop = await startShop({ project: { preview, approvals: { deploy: 'auto' } } });
  shop.write(join(shop.home, 'bin/up'), '#!/bin/sh\necho up\n', 0o755);
  expect(await shop.run('--deploy')).toMatchObject({ state: 'succeeded', result: { preview: 'up' } });
});
