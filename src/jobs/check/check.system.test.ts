import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { check, expectBlind, expectMiswired, PYTHON, python } from '../../../test/support/job-check.ts';
import { runs, startShop } from '../../../test/support/jobs.ts';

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

test("an editable install of the owner's copy is named, and stops a job before any call", () =>
  expectMiswired((shop) => {
    shop.write(join(shop.home, 'site/shop.pth'), `${shop.path}/src\n`);
    const command = ['python3', '-c', 'import site; site.addsitedir("/opt/site"); import shop'];
    const mounts = [
      { host: 'site', path: '/opt/site' },
      { host: shop.path, path: shop.path },
    ];
    return { test: { command }, mounts };
  }));

test('with tests that import nothing, a change that raises on import is unverified, and is not pushed', () =>
  expectBlind(() => ({ test: { command: ['python3', '-c', 'print("715 passed")'] } })));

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
