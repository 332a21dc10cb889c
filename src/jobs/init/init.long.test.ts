import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, test, vi } from 'vitest';
import { parse } from 'yaml';
import { clawproof } from '../../../test/support/command.ts';
import { runs, startShop } from '../../../test/support/jobs.ts';
import { BUILD_BACKEND, startSource } from '../../../test/support/package-sources.ts';
import { ensureNpmPackage, ensureProgram } from '../../setup/packages.ts';

const NODE_FILES = {
  '.gitignore': 'node_modules\ndist\nsrc/stamp.js\n',
  'src/price.js': "exports.price = (cents) => require('double')(cents);\n",
  'test/price.test.js': "require('node:assert').equal(require('../src/price.js').price(2), 4);\n",
};
const PYTHON_FILES = {
  '.gitignore': '.venv\nsrc/shop/_version.py\n',
  'pyproject.toml': `[project]\nname = "shop"\nversion = "1.0"\nrequires-python = ">=3.11"\ndependencies = ["double"]\n
[build-system]\nrequires = ["backend"]\nbuild-backend = "backend"\n`,
  'src/shop/__init__.py': 'from double import double\nfrom ._version import version\n',
  'tests/test_shop.py': `import unittest, shop\n\nclass Shop(unittest.TestCase):
    def test_all(self):\n        self.assertEqual((shop.double(2), shop.version), (4, "v1.0"))\n`,
};
const manifest = (more = {}) =>
  JSON.stringify(
    { name: 'shop', scripts: { test: 'node test/price.test.js' }, dependencies: { double: '1.0.0' }, ...more },
    null,
    2,
  );

/** A repository, and a registry that has a provider and no project. */
async function newUser(files) {
  const shop = await startShop({ files, registry: { projects: null, roots: null } });
  const file = join(shop.home, 'projects.yaml');
  shop.write(file, `# My providers\n${readFileSync(file, 'utf8')}`);
  return {
    ...shop,
    registry: () => readFileSync(file, 'utf8'),
    own: (program, ...args) => promisify(execFile)(program, args, { cwd: shop.path }),
    init: (env, ...flags) => clawproof(['jobs', 'init', ...flags], { cwd: join(shop.path, 'src'), env }),
  };
}

/** The agent makes a change and runs the tests as it is told to. Then another change raises on import. */
async function expectFirstAttemptWorks(shop, { file, change, raise }) {
  shop.script.implementer = ({ prompt, output }) =>
    output === undefined
      ? { sh: `echo '${change}' >> ${file}; ${/are run with: (.*)/.exec(prompt)[1]} && echo green` }
      : 'Done.';
  const { state, reason, result } = await shop.run();
  expect({ state, reason, tests: result.tests }).toEqual({ state: 'succeeded', tests: 'passed' });
  expect(shop.calls.find(({ output }) => output !== undefined).output).toMatch(/^green$/m);
  expect(shop.git('diff', '--name-only', 'main', result.branch)).toBe(file);
  if (!raise) return;
  shop.script.implementer = shop.script.corrector = runs(`echo '${raise}' >> ${file}`);
  expect(await shop.run()).toMatchObject({ state: 'failed', reason: expect.stringContaining('turned down by tests') });
}

test('npm: init, submit and worker give a tested branch, and a new dependency waits for a person', async () => {
  const source = await startSource();
  source.publishNpm('double', 'module.exports = (n) => 2 * n;');
  source.publishNpm('triple', 'module.exports = (n) => 3 * n;');
  const shop = await newUser({ ...NODE_FILES, 'package.json': manifest() });
  const npmrc = join(shop.home, 'npmrc');
  shop.write(
    npmrc,
    `registry=${source.url}/npm/\ncache=${shop.home}/npm\n//127.0.0.1:${source.port}/npm/:_authToken=the-users-own-token\n`,
  );
  await shop.own('npm', 'install', '--no-audit', `--userconfig=${npmrc}`, `--registry=${source.url}/npm/`);
  shop.commit({});
  source.requests.length = 0;

  const env = { npm_config_userconfig: npmrc, npm_config_registry: undefined, NPM_CONFIG_REGISTRY: undefined };
  expect(await shop.init(env)).toMatchObject({ status: 0, stdout: expect.stringContaining('passed') });
  expect(parse(shop.registry()).projects.shop.setup.sources).toEqual([`${source.url}/npm/`]);
  expect(shop.registry()).toMatch(/^# My providers/);
  expect(JSON.stringify([shop.registry(), source.requests])).not.toContain('the-users-own-token');
  expect(await shop.init(env)).toMatchObject({ status: 2, stderr: expect.stringContaining('already has a project') });

  source.requests.length = 0;
  await expectFirstAttemptWorks(shop, { file: 'src/price.js', change: 'exports.tax = 0;', raise: 'throw new Error()' });
  shop.script.implementer = runs(`npm pkg set dependencies.triple=1.0.0; echo "require('triple');" >> src/price.js`);
  const { id, state, approval } = await shop.run();
  expect(state).toBe('waiting_approval');
  expect(approval.summary).toMatch(/^Install what "package.json" .*triple/);
  expect(source.requests).toEqual([]);
  await shop.jobs('approve', id);
  const { result } = await shop.work(id);
  expect(result.tests).toBe('passed');
  expect(shop.git('show', `${result.branch}:package-lock.json`)).toContain(`${source.url}/npm/triple/-/`);
});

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

async function pythonProject() {
  const source = await startSource();
  source.publishWheel('double', 'def double(n):\n    return 2 * n\n');
  source.publishWheel('backend', BUILD_BACKEND);
  const shop = await newUser(PYTHON_FILES);
  shop.git('tag', '--annotate', '--message', 'First', 'v1.0');
  return { shop, index: `${source.url}/pypi/simple` };
}

test('venv: a src layout, an editable install and a generated, ignored file work at the first attempt', async () => {
  const { shop, index } = await pythonProject();
  const env = { PIP_INDEX_URL: index.replace('//', '//me:my-password@'), PIP_EXTRA_INDEX_URL: '' };
  expect(await shop.init(env)).toMatchObject({ status: 0, stdout: expect.stringMatching(/tests see +src\/shop/) });
  expect(shop.registry()).not.toContain('my-password');
  await expectFirstAttemptWorks(shop, { file: 'src/shop/__init__.py', change: 'TAX = 0', raise: 'raise ImportError' });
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
