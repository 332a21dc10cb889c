import { dirname, join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { runs } from '../../../test/support/jobs.ts';
import {
  expectFirstAttemptWorks,
  manifest,
  NODE_FILES,
  newUser,
  pythonProject,
} from '../../../test/support/new-user.ts';
import { startSource } from '../../../test/support/package-sources.ts';
import { ensureNpmPackage, ensureProgram } from '../../setup/packages.ts';

test('pnpm: init finds that the tests need a build, and a generated file that the repository ignores', async () => {
  const { bin } = await ensureNpmPackage('pnpm', '10.18.0');
  const source = await startSource();
  source.publishNpm('double', 'module.exports = (n) => 2 * n;');
  const shop = await newUser({
    ...NODE_FILES,
    'package.json': manifest({
      scripts: { build: 'mkdir -p dist && cp src/*.js dist', test: 'node test/price.test.js' },
    }),
    'src/stamp.js': 'exports.stamp = 1;\n',
    'test/price.test.js': "require('../dist/price.js'); require('../dist/stamp.js');\n",
  });
  await shop.own(
    join(bin, 'pnpm'),
    'install',
    `--registry=${source.url}/npm/`,
    `--store-dir=${shop.home}/store`,
    `--cache-dir=${shop.home}/cache`,
  );
  shop.commit({});
  const env = { PATH: `${bin}:${process.env.PATH}`, npm_config_registry: `${source.url}/npm/` };
  expect(await shop.init(env)).toMatchObject({ status: 0, stderr: expect.stringContaining('with pnpm') });
  await expectFirstAttemptWorks(shop, { file: 'src/price.js', change: 'exports.tax = 0;' });
});

test('uv: the same project works from its lock file, and a copy in site-packages is found out', async () => {
  const uv = await ensureProgram('uv', 'uv');
  const { shop, index } = await pythonProject();
  vi.stubEnv('UV_DEFAULT_INDEX', index);
  await shop.own(uv, 'lock', '--no-cache', '--no-python-downloads');
  shop.commit({});
  const env = { PATH: `${process.env.PATH}:${dirname(uv)}` };
  expect(await shop.init(env)).toMatchObject({ status: 0, stderr: expect.stringContaining('with uv') });
  await expectFirstAttemptWorks(shop, { file: 'src/shop/__init__.py', change: 'TAX = 0' });

  shop.write(join(shop.home, 'projects.yaml'), shop.registry().replace('--frozen', '--frozen, --no-editable'));
  shop.script.implementer = runs('echo raise ImportError >> src/shop/__init__.py');
  const reason = expect.stringContaining('the set-up copies src/shop/__init__.py into .venv');
  expect(await shop.run()).toMatchObject({ state: 'unverified', reason });
});

test.each(['npm', 'pnpm'])(
  '%s: a workspace whose scripts are all in its packages is tested package by package',
  async (manager) => {
    const { bin } = await ensureNpmPackage('pnpm', '10.18.0');
    const source = await startSource();
    const scripts = { build: 'mkdir -p dist && cp index.js dist', test: 'node dist/index.js' };
    const shop = await newUser({
      '.gitignore': 'node_modules\ndist\n',
      'package.json': JSON.stringify({ private: true, ...(manager === 'npm' && { workspaces: ['packages/*'] }) }),
      ...(manager === 'pnpm' && { 'pnpm-workspace.yaml': 'packages: [packages/*]\n' }),
      'packages/price/package.json': JSON.stringify({ name: 'price', version: '1.0.0', scripts }),
      'packages/price/index.js': 'exports.cents = 200;\n',
      'packages/types/package.json': JSON.stringify({ name: 'types', version: '1.0.0' }),
      'packages/types/index.ts': 'export type Cents = number;\n',
    });
    const env = { PATH: `${bin}:${process.env.PATH}`, npm_config_registry: `${source.url}/npm/` };
    expect(await shop.init(env)).toMatchObject({
      status: 0,
      stdout: expect.stringMatching(/tests see +packages\/price$/m),
    });
  },
);

test("venv: pytest is installed where only a tool's own table names it", async () => {
  const source = await startSource();
  source.publishWheel('pytest', 'import shop\n');
  const shop = await newUser({
    'pyproject.toml': '[tool.hatch.envs.default]\ndependencies = ["pytest"]\n',
    'shop.py': 'X = 1\n',
  });
  const env = { PIP_INDEX_URL: `${source.url}/pypi/simple`, PIP_EXTRA_INDEX_URL: '' };
  expect(await shop.init(env)).toMatchObject({ status: 0 });
});
