/** A Python project for `jobs check`, and what has to follow when its tests are wired wrongly. */
import { expect } from 'vitest';
import { runs, startShop } from './jobs.ts';

export const PYTHON = {
  'src/shop/__init__.py': 'PRICE_IN_CENTS = 200\n',
  'tests/test_shop.py': 'import shop\nassert shop.PRICE_IN_CENTS\n',
};
export const python = (PYTHONPATH) => ({ command: ['python3', 'tests/test_shop.py'], env: { PYTHONPATH } });

export async function check(shop) {
  const { status, stdout } = await shop.cli('jobs', 'check', '--project', 'shop', '--json');
  return { status, ...JSON.parse(stdout) };
}

/** `wire` takes the shop, and returns the project's settings. */
export async function expectMiswired(wire) {
  const shop = await startShop({ files: PYTHON });
  shop.configure(wire(shop));
  const reason = expect.stringMatching(/the mount of \/.* exposes the project's own source/);
  expect(await check(shop)).toMatchObject({ status: 1, ok: false, verdict: 'miswired', reason });
  expect(await shop.run()).toMatchObject({ state: 'unverified', reason, spent: { calls: 0 } });
}

export async function expectBlind(wire) {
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
}
