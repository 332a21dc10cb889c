import { join } from 'node:path';
import { expect, test } from 'vitest';
import { python } from '../../../test/support/job-check.ts';
import { FIX, runs, startShop } from '../../../test/support/jobs.ts';

const write = ['src/**', 'tests/**'];

test('a deletion that breaks the import is not succeeded where the base failed and a copy is mounted', async () => {
  const shop = await startShop({
    files: {
      'src/shop/__init__.py': 'from .price import CENTS\n',
      'src/shop/price.py': 'CENTS = 200\n',
      'tests/test_shop.py': 'import shop\nassert shop.CENTS == 100\n',
    },
    script: { implementer: runs('rm src/shop/price.py; sed -i s/100/200/ tests/test_shop.py') },
  });
  const mounts = [{ host: join(shop.path, 'src'), path: '/opt/src' }];
  shop.configure({ write, mounts, test: python('/opt/src'), approvals: { destructive: 'auto' } });
  expect(await shop.run()).toMatchObject({ state: 'unverified', reason: expect.stringContaining('the mount of') });
});

test('a file of types and a script that ends in an exit are tested, and code after that exit is not', async () => {
  const shop = await startShop({
    files: {
      'src/types.ts': 'export type Cents = number;\n',
      'src/cli.py': 'import sys\n\nif __name__ == "__main__":\n    sys.exit(0)\n',
    },
    project: { test: { command: ['python3', 'src/cli.py'] } },
    script: { implementer: runs(`echo 'export interface Tax {}' >> src/types.ts; sed -i '2i TAX = 0' src/cli.py`) },
  });
  expect(await shop.run()).toMatchObject({ state: 'succeeded' });
  shop.script.implementer = runs('echo raise ImportError >> src/cli.py');
  expect(await shop.run()).toMatchObject({ state: 'unverified', reason: expect.stringContaining('src/cli.py') });
});

test('data that the tests read is tested, though they load none of the code beside it', async () => {
  const shop = await startShop({
    files: { 'src/tool.js': 'exports.unused = 1;\n' },
    project: { test: { command: ['grep', '-xE', 'right|wrong', 'src/value.txt'] } },
  });
  expect(await shop.run()).toMatchObject({ state: 'succeeded' });
  shop.script.implementer = runs(`${FIX}; echo unread > src/other.txt`);
  expect(await shop.run()).toMatchObject({ state: 'unverified' });
});
