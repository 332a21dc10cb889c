import { cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { check, expectBlind, expectMiswired, python } from '../../../test/support/job-check.ts';
import { runs, startShop } from '../../../test/support/jobs.ts';

const WORKSPACE = {
  '.gitignore': 'node_modules\ndist\n',
  'packages/cart/package.json': '{}',
  'packages/cart/index.js': "exports.total = require('price').cents;\n",
  'packages/price/package.json': '{}',
  'packages/price/index.js': 'exports.cents = 200; // the price\n',
};
const cart = { command: ['node', 'packages/cart/index.js'] };

function copyOf(shop, from, to) {
  cpSync(join(shop.path, from), join(shop.home, to), { recursive: true });
  return join(shop.home, to);
}

test.each([
  [
    'a copy in site-packages',
    (shop) => ({ test: python('/opt/site'), mounts: [{ host: copyOf(shop, 'src', 'site'), path: '/opt/site' }] }),
  ],
  [
    'a PYTHONPATH that puts another copy first',
    (shop) => ({ test: python('/opt/src:src'), mounts: [{ host: join(shop.path, 'src'), path: '/opt/src' }] }),
  ],
  [
    'a mount over one file of the checkout',
    (shop) => {
      shop.write(join(shop.home, 'old.py'), 'PRICE_IN_CENTS = 1\n');
      return { test: python('src'), mounts: [{ host: 'old.py', path: 'src/shop/__init__.py' }] };
    },
  ],
  [
    "a workspace link to the owner's copy of one package",
    (shop) => {
      shop.commit(WORKSPACE);
      mkdirSync(join(shop.path, 'node_modules'));
      const price = join(shop.path, 'packages/price');
      symlinkSync(price, join(shop.path, 'node_modules/price'));
      const mounts = [
        { host: join(shop.path, 'node_modules'), path: 'node_modules' },
        { host: price, path: price },
      ];
      return { write: ['packages/**'], test: cart, mounts };
    },
  ],
])('%s is named, and stops a job before any call', (_, wire) => expectMiswired(wire));

test.each([
  [
    'an old build',
    (shop) => {
      shop.write(join(shop.home, 'build/shop.py'), 'PRICE_IN_CENTS = 100\n');
      return { test: python('dist'), mounts: [{ host: 'build', path: 'dist' }] };
    },
  ],
  [
    'tests that swallow a failed import',
    () => ({ test: { ...python('src'), command: ['python3', '-c', 'try: import shop\nexcept ImportError: pass'] } }),
  ],
  [
    'a linter that reads the source, beside tests that do not',
    () => ({ test: { command: ['sh', '-c', 'python3 -m compileall -q src && ! grep -r spoiled src'] } }),
  ],
])('with %s, a change that raises on import is unverified, and is not pushed', (_, wire) => expectBlind(wire));

test('a package beyond the limit is named, and is checked when a job changes its data', async () => {
  const names = 'abcdefghijklm'.split('');
  const files = Object.fromEntries(names.map((name) => [`src/${name}/__init__.py`, 'X = 1\n']));
  const shop = await startShop({
    files: { ...files, 'tests/test_shop.py': `import ${names.slice(0, -1).join(', ')}\n` },
    project: { test: python('src') },
    script: { implementer: runs('echo 1 > src/m/prices.json') },
  });
  expect(await check(shop)).toMatchObject({ verdict: 'passed', unchecked: ['src/m'] });
  expect(await shop.run()).toMatchObject({ state: 'unverified', reason: expect.stringContaining('src/m/') });
});

test('a formatter in the test command accepts the spoiled files', async () => {
  const biome = dirname(createRequire(import.meta.url).resolve(`@biomejs/cli-linux-${process.arch}/biome`));
  const shop = await startShop({
    files: { 'src/price.js': 'exports.cents = 200;\n', 'src/empty.js': '' },
    project: {
      mounts: [{ host: biome, path: '/opt/biome' }],
      test: { command: ['sh', '-c', '/opt/biome/biome format src && node src/price.js'] },
    },
  });
  expect(await check(shop)).toMatchObject({ verdict: 'passed' });
});
