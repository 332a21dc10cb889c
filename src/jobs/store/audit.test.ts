import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { startShop } from '../../../test/support/jobs.ts';

async function startLog() {
  const shop = await startShop();
  await shop.cli('jobs', 'submit', '--project', 'other', 'Go');
  await shop.jobs('cancel', await shop.submit());
  const exec = (statement) => {
    using database = new DatabaseSync(join(shop.home, 'jobs/jobs.db'));
    database.exec(statement);
  };
  const tamper = (statement) => exec(`drop trigger audit_no_update; drop trigger audit_no_delete; ${statement}`);
  return { ...shop, exec, tamper };
}

test('the log is append-only, and a change is stored with its event or not at all', async () => {
  const shop = await startLog();
  expect((await shop.audit()).map(({ type }) => type)).toEqual(['refused', 'submitted', 'state']);
  expect(await shop.jobs('verify')).toMatchObject({ intact: true, entries: 3 });
  for (const statement of ["update audit set actor = 'cli:other'", 'delete from audit']) {
    expect(() => shop.exec(statement)).toThrow('append-only');
  }
  shop.exec("create trigger full before insert on audit begin select raise(abort, 'the disk is full'); end");
  expect(await shop.cli('jobs', 'submit', '--project', 'shop', 'Go')).toMatchObject({ status: 3 });
  expect(await shop.jobs('list')).toHaveLength(1);
});

test.each([
  ["update audit set actor = 'cli:other' where seq = 2", 'entry 2 was altered'],
  ["update audit set detail = '{}' where seq = 1", 'entry 1 was altered'],
  ['delete from audit where seq = 2', 'entry 2 is missing'],
  ['delete from audit where seq = 3', 'the entries after 2 are missing'],
])('verification finds: %s', async (statement, problem) => {
  const shop = await startLog();
  shop.tamper(statement);
  expect(await shop.cli('jobs', 'verify')).toMatchObject({ status: 1, stdout: `Broken: ${problem}\n` });
});

test('a head that was kept elsewhere exposes a log that was rewritten whole', async () => {
  const shop = await startLog();
  const { head } = await shop.jobs('verify');
  await shop.submit();
  expect(await shop.cli('jobs', 'verify', '--head', head)).toMatchObject({ status: 0 });
  shop.tamper('delete from audit where seq > 1; update head set seq = 1, hash = (select hash from audit)');
  expect(await shop.cli('jobs', 'verify', '--head', head)).toMatchObject({ status: 1 });
});
