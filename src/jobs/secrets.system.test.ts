import { readFileSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bytesUnder, FIX, runs, startShop, verdict } from '../../test/support/jobs.ts';
import { STAGES } from './change/stages.ts';
import { isFinal, JOB_STATES } from './job.ts';
import { setSecret } from './store/secrets.ts';

const SECRET = 'planted-value-1234567';
const USES_KEY = { registry: { providers: { scripted: { apiKeyEnv: 'SHOP_KEY' } } } };

test('a secret reaches only the provider, each read is logged, and no stored byte holds it', async () => {
  const script = { implementer: runs(`env; ${FIX}`, () => `I guess ${SECRET}, or ${btoa(SECRET)}`) };
  const shop = await startShop({ ...USES_KEY, script });
  const { store } = await shop.openEngine();
  await shop.setSecret('SHOP_KEY', 'an-earlier-value');
  expect(await shop.setSecret('SHOP_KEY', `\uFEFF${SECRET}\r\n`)).toMatchObject({ status: 0 });
  const keys = join(shop.home, 'secrets.key');
  const before = readFileSync(keys, 'utf8');
  expect(await shop.cli('secrets', 'rekey')).toMatchObject({ status: 0 });
  expect(readFileSync(keys, 'utf8')).not.toContain(before);
  expect(statSync(keys).mode & 0o777).toBe(0o600);

  const { id } = await shop.jobs('submit', '--project', 'shop', `Use ${SECRET}`);
  expect(await shop.work(id)).toMatchObject({ state: 'succeeded', request: { text: 'Use [redacted]' } });
  expect(new Set(shop.calls.map(({ headers }) => headers.authorization))).toEqual(new Set([`Bearer ${SECRET}`]));
  expect(JSON.stringify(shop.calls.map(({ prompt, output }) => [prompt, output]))).not.toContain(SECRET);
  expect((await shop.events(id, 'secret_read')).map(({ detail }) => detail)).toEqual(
    Array(4).fill({ name: 'SHOP_KEY', version: 2 }),
  );
  // A process that was running before the secret was set redacts it too.
  await store.write((tx) => tx.log({ type: 'refused', actor: 'test', detail: { text: SECRET } }));
  expect(statSync(join(shop.home, 'jobs/jobs.db-wal')).size).toBeGreaterThan(0);
  const stored = bytesUnder(shop.home);
  expect(stored).toContain('I guess [redacted]');
  for (const value of [SECRET, btoa(SECRET), 'an-earlier-value']) expect(stored.includes(value)).toBe(false);
});

test("a project gets no other's secret, and nothing is stored while a secret cannot be redacted", async () => {
  const shop = await startShop(USES_KEY);
  shop.configure({}, { projects: { other: { path: shop.path } } });
  await shop.setSecret('SHOP_KEY', SECRET, 'other');
  expect(await shop.run()).toMatchObject({
    state: 'interrupted',
    reason: expect.stringContaining('not a secret of the project'),
  });
  expect(shop.calls).toEqual([]);

  const submit = () => shop.cli('jobs', 'submit', '--project', 'shop', 'Go');
  await (await shop.openEngine()).store.db.updateTable('secrets').set({ project: 'shop' }).execute();
  expect((await submit()).stderr).toContain('was altered');
  renameSync(join(shop.home, 'secrets.key'), join(shop.home, 'lost'));
  expect((await submit()).stderr).toContain('lacks the key');
  await shop.cli('secrets', 'remove', 'SHOP_KEY', '--project', 'shop');
  expect(await submit()).toMatchObject({ status: 0 });
});

test('a purge leaves no byte of an old request in the files, and its message still makes no job', async () => {
  const shop = await startShop({ registry: { retention: { transcripts: 1 } } });
  const submit = () => shop.jobs('submit', '--project', 'shop', '--message-id', 'one', 'Words to forget');
  const { store } = await shop.openEngine();
  const { id } = await submit();
  await shop.jobs('cancel', id);
  await store.db
    .updateTable('jobs')
    .set({ updated_at: Date.now() - 2 * 86_400_000 })
    .execute();
  expect(bytesUnder(join(shop.home, 'jobs'))).toContain('Words to forget');
  expect(await shop.jobs('purge')).toMatchObject({ transcripts: 1 });
  expect(bytesUnder(join(shop.home, 'jobs')).includes('Words to forget')).toBe(false);
  expect(await shop.jobs('verify')).toMatchObject({ intact: true });
  expect(await submit()).toEqual({ id, created: false });
});

test.each([
  ['of several lines', 'first-line\nsecond-line', "printf 'first-line\\nsecond-line\\n' > src/key.pem"],
  ['in a binary file', SECRET, `printf '\\0${SECRET}' > src/key.bin`],
])('a change that holds a secret %s fails, and is not stored', async (_, value, write) => {
  const shop = await startShop({ script: { implementer: runs(`${FIX}; ${write}`) } });
  await shop.setSecret('SHOP_KEY', value);
  const { state, reason, artifacts } = await shop.run();
  expect({ state, reason }).toEqual({ state: 'failed', reason: 'the change holds a secret' });
  expect(artifacts.filter(({ name }) => name.endsWith('patch'))).toEqual([]);
});

test("a secret's value in the registry is refused, and not stored with the policy", async () => {
  const shop = await startShop({ project: { test: { env: { KEY: SECRET } } } });
  await shop.setSecret('SHOP_KEY', SECRET);
  expect(await shop.cli('jobs', 'submit', '--project', 'shop', 'Go')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('"test" holds the value of a secret'),
  });
  expect(bytesUnder(join(shop.home, 'jobs')).includes(SECRET)).toBe(false);
  shop.configure({}, { projects: { [SECRET]: { path: shop.path, actions: ['modify'] } } });
  expect((await shop.cli('jobs', 'submit', '--project', SECRET, 'Go')).stderr).toContain('"project" holds the value');
});

test('a value that could be a word of a checkpoint is refused as a secret', async () => {
  const shop = await startShop();
  const { store, keys } = await shop.openEngine();
  const set = (value) => setSecret(store, keys, { project: 'shop', name: 'KEY', value, actor: 'test' });
  for (const value of [...Object.keys(STAGES), ...JOB_STATES.filter(isFinal), 'not-needed', '12345678', 'sk-1234']) {
    await expect(set(value)).rejects.toThrow('ordinary word or number');
  }
  await expect(set('')).rejects.toThrow('empty');
  expect(await shop.audit()).toEqual([]);
  expect([await set('k3y-of-9'), await set('qwfpgjluyarstdhn')]).toEqual([1, 2]);
});

test('tightening approvals.secrets reaches a job that has already used the key', async () => {
  const shop = await startShop(USES_KEY);
  await shop.setSecret('SHOP_KEY', SECRET);
  const tightening = (secrets) => (call) => {
    shop.configure({ approvals: { secrets } });
    return verdict('pass')(call);
  };
  Object.assign(shop.script, { planner: tightening('ask'), reviewer: tightening('deny') });
  const { id, approval } = await shop.run();
  expect(approval).toMatchObject({ action: 'secrets' });
  await shop.jobs('approve', id);
  expect(await shop.work(id)).toMatchObject({ state: 'failed', reason: expect.stringContaining('denies "secrets"') });
  expect([...new Set(shop.calls.map(({ role }) => role))]).toEqual(['planner', 'implementer', 'reviewer']);
});
