import { cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { runs, startShop } from '../../../test/support/jobs.ts';

const PYTHON = {
  'src/shop/__init__.py': 'PRICE_IN_CENTS = 200\n',
  'tests/test_shop.py': 'import shop\nassert shop.PRICE_IN_CENTS\n',
};
const python = (PYTHONPATH) => ({ command: ['python3', 'tests/test_shop.py'], env: { PYTHONPATH } });
const WORKSPACE = {
  '.gitignore': 'node_modules\ndist\n',
  'packages/cart/package.json': '{}',
  'packages/cart/index.js': "exports.total = require('price').cents;\n",
  'packages/price/package.json': '{}',
  'packages/price/index.js': 'exports.cents = 200; // the price\n',
};
const cart = { command: ['node', 'packages/cart/index.js'] };

async function check(shop) {
  const { status, stdout } = await shop.cli('jobs', 'check', '--project', 'shop', '--json');
  return { status, ...JSON.parse(stdout) };
}

function copyOf(shop, from, to) {
  cpSync(join(shop.path, from), join(shop.home, to), { recursive: true });
  return join(shop.home, to);
}

test('a check passes only on tests that see the checkout, and a worker keeps its result', async () => {
  const shop = await startShop({
    files: PYTHON,
    project: { write: ['src/**', 'tests/**'], test: python('src') },
    script: {
      implementer: runs('echo TAX = 0 >> src/shop/__init__.py; python3 tests/test_shop.py; find . -name "*.pyc"'),
    },
  });
  expect(await check(shop)).toMatchObject({ status: 0, ok: true, verdict: 'passed', seen: ['src/shop'] });
  const { id, state } = await shop.run();
  expect(state).toBe('succeeded');
  expect(shop.calls.find(({ output }) => output).output).toContain('__pycache__');
  expect(await shop.events(id, 'checked')).toMatchObject([{ detail: { verdict: 'passed', kept: true } }]);

  shop.commit({ 'README.md': 'Another commit.\n' });
  shop.script.implementer = runs('echo TAX = 0 >> src/shop/__init__.py; echo raise ImportError > src/shop/unused.py');
  const unloaded = await shop.run();
  expect(unloaded).toMatchObject({
    state: 'unverified',
    reason: expect.stringContaining('src/shop/unused.py spoiled'),
  });
  expect(await shop.events(unloaded.id, 'checked')).toMatchObject([{ detail: { kept: false } }]);
});

test.each([
  [
    "an editable install of the owner's copy",
    (shop) => {
      shop.write(join(shop.home, 'site/shop.pth'), `${shop.path}/src\n`);
      const command = ['python3', '-c', 'import site; site.addsitedir("/opt/site"); import shop'];
      return {
        test: { command },
        mounts: [
          { host: 'site', path: '/opt/site' },
          { host: shop.path, path: shop.path },
        ],
      };
    },
  ],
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
])('%s is named, and stops a job before any call', async (_, wire) => {
  const shop = await startShop({ files: PYTHON });
  shop.configure(wire(shop));
  const reason = expect.stringMatching(/the mount of \/.* exposes the project's own source/);
  expect(await check(shop)).toMatchObject({ status: 1, ok: false, verdict: 'miswired', reason });
  expect(await shop.run()).toMatchObject({ state: 'unverified', reason, spent: { calls: 0 } });
});

test.each([
  ['tests that import nothing', () => ({ test: { command: ['python3', '-c', 'print("715 passed")'] } })],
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
])('with %s, a change that raises on import is unverified, and is not pushed', async (_, wire) => {
  const script = { implementer: runs('echo raise ImportError >> src/shop/__init__.py; echo >> tests/test_shop.py') };
  const shop = await startShop({
    files: PYTHON,
    script,
    project: { write: ['src/**', 'tests/**'], approvals: { push: 'auto' } },
  });
  shop.configure(wire(shop));
  const { status, verdict, reason } = await check(shop);
  expect({ status, verdict }).toEqual({ status: 1, verdict: 'blind' });
  expect(await shop.run('--push')).toMatchObject({ state: 'unverified', reason: `${reason}, so there was no push` });
  expect(shop.branches(shop.remote)).toEqual(['main']);
});

test('a missing interpreter, mount or dependency stops a job before any call, with the cause', async () => {
  const shop = await startShop({ files: { ...PYTHON, 'tests/test_shop.py': 'import requests_of_ours\n' } });
  mkdirSync(join(shop.home, 'venv/bin'), { recursive: true });
  symlinkSync('/opt/python/bin/python3', join(shop.home, 'venv/bin/python'));
  const mounts = [{ host: 'venv', path: '.venv' }];
  for (const [project, cause] of [
    [{ mounts, test: { command: ['.venv/bin/python', '-m', 'pytest'] } }, '".venv/bin/python", or the interpreter'],
    [{ test: { command: ['sh', '-c', 'python2.1 tests/test_shop.py'] } }, 'python2.1: not found'],
    [{ test: python('.venv/lib') }, 'need "requests_of_ours"'],
    [{ mounts: [{ host: 'misspelt', path: '.venv' }] }, 'misspelt: there is no such directory or file'],
  ]) {
    shop.configure(project);
    const reason = expect.stringContaining(cause);
    expect(await check(shop)).toMatchObject({ status: 1, verdict: 'broken', reason });
    expect(await shop.run()).toMatchObject({ state: 'failed', reason, spent: { calls: 0 } });
  }
});
