import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { runs } from '../../../test/support/jobs.ts';
import {
  expectFirstAttemptWorks,
  manifest,
  NODE_FILES,
  newUser,
  pythonProject,
} from '../../../test/support/new-user.ts';
import { startSource } from '../../../test/support/package-sources.ts';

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
  const { result, reason } = await shop.work(id);
  expect(result.tests, reason).toBe('passed');
  expect(shop.git('show', `${result.branch}:package-lock.json`)).toContain(`${source.url}/npm/triple/-/`);
});

test('venv: a src layout, an editable install and a generated, ignored file work at the first attempt', async () => {
  const { shop, index } = await pythonProject();
  const env = { PIP_INDEX_URL: index.replace('//', '//me:my-password@'), PIP_EXTRA_INDEX_URL: '' };
  expect(await shop.init(env)).toMatchObject({ status: 0, stdout: expect.stringMatching(/tests see +src\/shop/) });
  expect(shop.registry()).not.toContain('my-password');
  await expectFirstAttemptWorks(shop, { file: 'src/shop/__init__.py', change: 'TAX = 0', raise: 'raise ImportError' });
});
