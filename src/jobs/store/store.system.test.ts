import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { usePostgres } from '../../../test/support/postgres.ts';
import { authorise, askApproval, decide } from './approvals.ts';
import { listArtifacts, putArtifact, readBlob } from './artifacts.ts';
import { readEvents, verifyAudit } from './audit.ts';
import { reserve, settle, spent } from './budget.ts';
import { LeaseLost } from './faults.ts';
import { cancelJob, insertJob, readJob, redelivery } from './jobs.ts';
import { claim, finishStage, release, underLease } from './leases.ts';
import { MIGRATIONS, migrate } from './migrations.ts';
import { connectPostgres, openPostgresStore } from './postgres.ts';
import { purge } from './purge.ts';
import { offerShares, takeShare, updateShare } from './shares.ts';
import { connectSqlite } from './sqlite.ts';
import { createStore } from './store.ts';

const DAY = 24 * 60 * 60 * 1000;
const postgres = usePostgres();

function newFile() {
  const directory = mkdtempSync(join(tmpdir(), 'clawproof-store-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  return join(directory, 'jobs.db');
}

async function connect(dialect, migrations, options) {
  const url = dialect === 'postgres' && (await postgres.newDatabase());
  if (url && !migrations) return openPostgresStore(url, options);
  const db = url ? connectPostgres(url) : await connectSqlite(newFile());
  await migrate(db, dialect, migrations);
  return createStore(db, options);
}

async function openOn(dialect, migrations) {
  const clock = { now: 1e12 };
  const store = await connect(dialect, migrations, { now: () => clock.now });
  const { db } = store;
  onTestFinished(() => store[Symbol.asyncDispose]());
  const add = (budget = {}, key) => {
    const policy = { budget: { class: 'default', mode: 'strict', job: {}, day: {}, ...budget } };
    const request = { kind: 'change', project: 'shop', text: 'Go' };
    return store.write((tx) => insertJob(tx, { principal: 'cli:owner', request, key }, { policy }));
  };
  /** Claims a job, and returns the way to write under its lease. */
  const take = async (id) => {
    const { lease } = await claim(store, { worker: 'worker', leaseMs: 1000, id });
    return (change) => underLease(store, lease, change);
  };
  return { db, store, clock, add, take };
}

const callee = { role: 'planner', provider: 'p', model: 'm' };

test('only the user can read the SQLite file', async () => {
  const file = newFile();
  await (await connectSqlite(file)).destroy();
  expect(statSync(file).mode & 0o777).toBe(0o600);
});

test('processes that open an empty PostgreSQL database at the same moment all succeed', async () => {
  const url = await postgres.newDatabase();
  for (const store of await Promise.all([1, 2, 3].map(() => openPostgresStore(url)))) {
    expect(await verifyAudit(store)).toMatchObject({ intact: true });
    await store[Symbol.asyncDispose]();
  }
});

describe.each(['sqlite', 'postgres'])('on %s', (dialect) => {
  const open = (migrations) => openOn(dialect, migrations);

  test.each(MIGRATIONS.map((_, index) => index + 1))(
    'a store of version %i keeps its jobs and log when upgraded',
    async (version) => {
      const { db, store, add } = await open(MIGRATIONS.slice(0, version));
      const { id } = await add();
      await migrate(db, dialect);
      expect(await readJob(db, id)).toMatchObject({ state: 'queued', request: { text: 'Go' } });
      expect(await verifyAudit(store)).toMatchObject({ intact: true, entries: 1 });
      await expect(db.deleteFrom('audit').execute()).rejects.toThrow('append-only');
    },
  );

  test('a migration that fails changes nothing, and a newer store is refused', async () => {
    const { db } = await open();
    const addTable = (transaction) => transaction.schema.createTable('later').addColumn('id', 'text').execute();
    const broken = () => Promise.reject(new Error('broken'));
    await expect(migrate(db, dialect, [...MIGRATIONS, addTable, broken])).rejects.toThrow('broken');
    await migrate(db, dialect, [...MIGRATIONS, addTable]);
    await expect(migrate(db, dialect)).rejects.toThrow(`has version ${MIGRATIONS.length + 1}`);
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

  test('jobs are handed out oldest first and once, and neither a cancelled nor a rolled-back one is', async () => {
    const { db, store, clock, add } = await open();
    const ids = [];
    for (; ids.length < 3; clock.now++) ids.push((await add()).id);
    const cancelled = await readJob(db, ids[0]);
    await store.write((tx) => cancelJob(tx, cancelled, 'cli:owner'));
    const undone = store.write(async (tx) => {
      await insertJob(tx, { principal: 'cli:owner', request: cancelled.request }, cancelled);
      throw new Error('undone');
    });
    await expect(undone).rejects.toThrow('undone');
    const claims = await Promise.all([1, 2, 3].map(() => claim(store, { worker: 'worker', leaseMs: 1000 })));
    expect(claims.map((claimed) => claimed?.job.id)).toEqual([ids[1], ids[2], undefined]);
  });

  test('a share has one holder, and one who let it lapse can write to it no more', async () => {
    const { clock, add, take } = await open();
    const write = await take((await add()).id);
    await write((held) => offerShares(held, [['a']]));
    const first = await write((held) => takeShare(held, 100));
    expect(await write((held) => takeShare(held, 100))).toBeUndefined();
    clock.now += 101;
    expect(await write((held) => takeShare(held, 100))).toMatchObject({ scenarios: ['a'] });
    await expect(write((held) => updateShare(held, first, { done: 1 }))).rejects.toThrow(LeaseLost);
  });

  test('a purge takes each kind in its time, spares open jobs, and leaves the chain whole and the key closed', async () => {
    const { db, store, clock, add, take } = await open();
    const { id } = await add({}, 'key');
    const { request } = await readJob(db, id);
    await (await take(id))(async (held) => {
      for (const name of ['patch', 'round-0.log']) await putArtifact(held, name, name);
      await finishStage(held, { checkpoint: {}, detail: { summary: 'Private' } });
      await release(held, { state: 'succeeded' });
    });
    const waiting = await add();
    const after = async (days) => {
      clock.now += days * DAY;
      const removed = await purge(store, { transcripts: 2, artifacts: 4, audit: 6 }, 'cli:owner');
      expect(await verifyAudit(store)).toMatchObject({ intact: true });
      return removed;
    };
    expect(await after(1)).toEqual({ transcripts: 0, artifacts: 0, jobs: 0, entries: 0 });
    expect(await after(2)).toMatchObject({ transcripts: 1, artifacts: 0 });
    expect(JSON.stringify([await readJob(db, id), await readEvents(store, id, 0)])).not.toMatch(/Private|"Go"/);
    expect(await listArtifacts(store, id)).toMatchObject([{ name: 'patch' }]);
    expect(await after(2)).toMatchObject({ transcripts: 0, artifacts: 1, jobs: 0 });
    expect(await db.selectFrom('blobs').selectAll().execute()).toEqual([]);
    expect(await after(2)).toMatchObject({ jobs: 1, entries: 4 });
    expect(await readJob(db, id)).toBeUndefined();
    expect(await readJob(db, waiting.id)).toMatchObject({ request: { text: 'Go' } });
    expect(await store.write((tx) => redelivery(tx, { key: 'key', request }))).toEqual({ id, created: false });

    await expect(db.deleteFrom('audit').execute()).rejects.toThrow('append-only');
    await db.updateTable('head').set({ purging: 1 }).execute();
    await db.deleteFrom('audit').where('seq', '=', 5).execute();
    expect(await verifyAudit(store)).toEqual({ intact: false, problem: 'entry 5 is missing' });
  });
});
