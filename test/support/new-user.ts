/** Repositories as a new user of `jobs init` has them, with package sources on loopback. */
import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { clawproof } from './command.ts';
import { runs, startShop } from './jobs.ts';
import { BUILD_BACKEND, startSource } from './package-sources.ts';

export const NODE_FILES = {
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
export const manifest = (more = {}) =>
  JSON.stringify(
    { name: 'shop', scripts: { test: 'node test/price.test.js' }, dependencies: { double: '1.0.0' }, ...more },
    null,
    2,
  );

/** A repository, and a registry that has a provider and no project. */
export async function newUser(files) {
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
export async function expectFirstAttemptWorks(shop, { file, change, raise }) {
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

export async function pythonProject() {
  const source = await startSource();
  source.publishWheel('double', 'def double(n):\n    return 2 * n\n');
  source.publishWheel('backend', BUILD_BACKEND);
  const shop = await newUser(PYTHON_FILES);
  shop.git('tag', '--annotate', '--message', 'First', 'v1.0');
  return { shop, index: `${source.url}/pypi/simple` };
}
