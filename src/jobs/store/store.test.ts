import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { authorise, askApproval, decide } from './approvals.ts';
import { putArtifact, readBlob } from './artifacts.ts';
import { verifyAudit } from './audit.ts';
import { reserve, settle, spent } from './budget.ts';
import { insertJob, readJob } from './jobs.ts';
import { claim, LeaseLost, underLease } from './leases.ts';
import { MIGRATIONS, migrate } from './migrations.ts';
import { connectSqlite } from './sqlite.ts';
import { createStore } from './store.ts';

const DIALECT = 'sqlite';

function newFile() {
  const directory = mkdtempSync(join(tmpdir(), 'clawproof-store-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  return join(directory, 'jobs.db');
}

async function open(migrations = MIGRATIONS) {
  const db = await connectSqlite(newFile());
  onTestFinished(() => db.destroy());
  await migrate(db, DIALECT, migrations);
  const clock = { now: 1e12 };
  const store = createStore(db, () => clock.now);
  const add = (budget = {}) => {
    const policy = { budget: { class: 'default', mode: 'strict', job: {}, day: {}, ...budget } };
    const request = { kind: 'change', project: 'shop', text: 'Go' };
    return store.write((tx) => insertJob(tx, { principal: 'cli:owner', request }, { policy }));
  };
  /** Claims a job, and returns the way to write under its lease. */
  const take = async (id) => {
    const { lease } = await claim(store, { worker: 'worker', leaseMs: 1000, id });
    return (change) => underLease(store, lease, change);
  };
  return { db, store, clock, add, take };
}

const callee = { role: 'planner', provider: 'p', model: 'm' };

test.each(MIGRATIONS.map((_, index) => index + 1))(
  'a store of version %i keeps its jobs and log when upgraded',
  async (version) => {
    const { db, store, add } = await open(MIGRATIONS.slice(0, version));
    const { id } = await add();
    await migrate(db, DIALECT);
    expect(await readJob(db, id)).toMatchObject({ state: 'queued', request: { text: 'Go' } });
    expect(await verifyAudit(store)).toMatchObject({ intact: true, entries: 1 });
    await expect(db.deleteFrom('audit').execute()).rejects.toThrow('append-only');
  },
);

test('a migration that fails changes nothing, and a newer store is refused', async () => {
  const { db } = await open();
  const addTable = (transaction) => transaction.schema.createTable('later').addColumn('id', 'text').execute();
  const broken = () => Promise.reject(new Error('broken'));
  await expect(migrate(db, DIALECT, [...MIGRATIONS, addTable, broken])).rejects.toThrow('broken');
  await migrate(db, DIALECT, [...MIGRATIONS, addTable]);
  await expect(migrate(db, DIALECT)).rejects.toThrow(`has version ${MIGRATIONS.length + 1}`);
});

test('only the user can read the SQLite file', async () => {
  const file = newFile();
  await (await connectSqlite(file)).destroy();
  expect(statSync(file).mode & 0o777).toBe(0o600);
});

test('a lapsed lease is fenced off, and a job that keeps losing its worker is interrupted', async () => {
  const { db, store, clock, add, take } = await open();
  const { id } = await add();
  const stale = await take(id);
  expect(await claim(store, { worker: 'other', leaseMs: 1000 })).toBeUndefined();
  for (let crash = 0; crash < 2; crash++) {
    clock.now += 1001;
    await take(id);
    await expect(stale(async () => {})).rejects.toThrow(LeaseLost);
  }
  clock.now += 1001;
  expect(await claim(store, { worker: 'other', leaseMs: 1000 })).toBeUndefined();
  expect((await readJob(db, id)).state).toBe('interrupted');
});

test('an approval opens only the effect that it was given for, once', async () => {
  const { db, store, add, take } = await open();
  const [{ id }, other] = [await add(), await add()];
  const effect = { action: 'push', args: { commit: 'a', ref: 'main' } };
  await (await take(id))((held) => askApproval(held, effect, 'push'));
  const job = await readJob(db, id);
  await store.write((tx) => decide({ tx, job, actor: 'cli:owner' }, true));
  const [write, writeOther] = [await take(id), await take(other.id)];
  const uses = (as, change) => as((held) => authorise(held, { ...effect, ...change }, 'ask'));
  expect(await uses(writeOther, {})).toBe(false);
  expect(await uses(write, { action: 'merge' })).toBe(false);
  expect(await uses(write, { args: { commit: 'b', ref: 'main' } })).toBe(false);
  const reordered = { args: { ref: 'main', commit: 'a' } };
  expect((await Promise.all([uses(write, reordered), uses(write, reordered)])).filter(Boolean)).toHaveLength(1);
});

test('a call is reserved exactly when it fits, settles once, and leaves the window after a day', async () => {
  const { db, clock, add, take } = await open();
  const calls = fc.array(fc.record({ most: fc.nat(60), used: fc.option(fc.nat(60)) }), { maxLength: 8 });
  const property = fc.asyncProperty(calls, async (sequence) => {
    clock.now += 24 * 60 * 60 * 1000;
    const { id } = await add({ day: { tokens: 100 } });
    const write = await take(id);
    let total = 0;
    for (const { most, used } of sequence) {
      const reservation = await write((held) => reserve(held, callee, { tokens: most, microUsd: 0 }));
      expect(typeof reservation === 'string').toBe(total + most <= 100);
      if (typeof reservation !== 'string') continue;
      total += Math.min(most, used ?? most);
      for (const tokens of used === null ? [] : [Math.min(most, used), 0]) {
        await write((held) => settle(held, reservation, 'ok', { tokens, microUsd: 0 }));
      }
    }
    expect((await spent(db, { job: id })).tokens).toBe(total);
  });
  await fc.assert(property, { seed: 1, numRuns: 20 });
});

test('an artifact keeps its bytes and its name, and fails its digest once altered', async () => {
  const { db, store, add, take } = await open();
  const write = await take((await add()).id);
  const bytes = Buffer.from([0, 255, 254, 10]);
  const { digest } = await write((held) => putArtifact(held, 'patch', bytes));
  expect(await readBlob(store, digest)).toEqual(bytes);
  await expect(write((held) => putArtifact(held, 'patch', 'other'))).rejects.toThrow(/unique/i);
  await db
    .updateTable('blobs')
    .set({ content: Buffer.from('altered') })
    .execute();
  await expect(readBlob(store, digest)).rejects.toThrow('does not match its digest');
});
