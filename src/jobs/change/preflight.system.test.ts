import { rmSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startShop } from '../../../test/support/jobs.ts';

const stopped = (state, words) => ({ state, reason: expect.stringContaining(words), spent: { calls: 0 } });

test('a test program that the sandbox lacks stops the job before any call, and one that is mounted does not', async () => {
  const shop = await startShop({
    project: { test: { command: ['shop-check'] } },
    registry: { budgets: { default: { job: { calls: 0 } } } },
  });
  expect(await shop.run()).toMatchObject(stopped('failed', 'no test program "shop-check": add its directory'));
  shop.write(join(shop.home, 'tools/shop-check'), '#!/bin/sh\n', 0o755);
  shop.configure({ mounts: [{ host: 'tools', path: '/opt/tools' }], test: { env: { PATH: '/opt/tools' } } });
  expect(await shop.run()).toMatchObject(stopped('waiting_approval', 'run out of calls'));
});

test('files that a job could not handle stop it before any call', async () => {
  const preview = { deploy: ['true'], teardown: ['true'] };
  const shop = await startShop({ files: { 'film.bin': '' }, project: { preview, approvals: { deploy: 'auto' } } });
  shop.git('config', 'uploadpack.allowFilter', 'true');
  shop.git('clone', '--filter=blob:none', '--sparse', `file://${shop.path}`, '../partial');
  shop.configure({ path: 'code/partial' });
  expect(await shop.run()).toMatchObject(stopped('interrupted', 'partial clone that has not fetched src/value.txt'));

  shop.configure({ path: shop.path });
  truncateSync(join(shop.path, 'film.bin'), 33 * 2 ** 20);
  shop.commit({});
  expect(await shop.run('--deploy')).toMatchObject(stopped('failed', 'over the 32 MiB'));

  rmSync(join(shop.path, 'film.bin'));
  writeFileSync(Buffer.concat([Buffer.from(`${shop.path}/`), Buffer.from('caf\xe9', 'latin1')]), '');
  shop.commit({});
  expect(await shop.run()).toMatchObject(stopped('failed', 'is not UTF-8'));
});
