import { execFileSync } from 'node:child_process';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { PACKAGE_ROOT } from '../../src/core/package.ts';
import { openEngine } from '../../src/jobs/engine.ts';
import { JobService } from '../../src/jobs/service.ts';
import { localPrincipal } from '../../src/jobs/principal.ts';
import { secretValues } from '../../src/jobs/store/secrets.ts';
import { findToken } from '../../src/jobs/store/tokens.ts';
import { ensureBubblewrap } from '../../src/setup/bubblewrap.ts';
import { ensureCondaPackage } from '../../src/setup/packages.ts';
import { run } from '../../src/setup/portable/programs.js';
import { folderWith } from '../support/guard-talk.ts';
import { usePostgres } from '../support/postgres.ts';
import { FIXTURES, readFixture, WRITTEN_IN } from './fixture.ts';

const postgres = usePostgres();
const fixture = (name) => join(FIXTURES, 'jobs', name);

/** A Clawproof home with the stored database, the project's repository and its remote. */
async function restore(dialect) {
  const home = folderWith({ 'agent.mjs': '' });
  for (const name of ['projects.yaml', 'secrets.key']) cpSync(fixture(name), join(home, name));
  const git = (...args) => execFileSync('git', args, { cwd: home, encoding: 'utf8', stdio: 'pipe' }).trim();
  git('clone', '--mirror', fixture('shop.bundle'), 'code/shop/.git');
  git('-C', 'code/shop', 'config', 'core.bare', 'false');
  git('clone', '--bare', '--single-branch', '--branch=main', fixture('shop.bundle'), 'remote.git');
  const url = dialect === 'postgres' ? await postgres.newDatabase() : '';
  if (url) {
    const psql = join(await ensureCondaPackage('postgresql=17'), 'bin/psql');
    await run([psql, '--set=ON_ERROR_STOP=1', '--file', fixture('postgres.sql'), url]);
  } else cpSync(fixture('jobs.db'), join(home, 'jobs/jobs.db'));
  const env = { ...process.env, CLAWPROOF_DATABASE_URL: url, CLAWPROOF_KEY_FILE: '' };
  return { home, env, git };
}

/** Runs the command line with no network, and with the home at the path that the stored jobs name. */
async function commandLine({ home, env }) {
  const machine = ['--dev-bind', '/', '/', '--unshare-net', '--tmpfs', '/srv', '--bind', home, WRITTEN_IN];
  const program = [await ensureBubblewrap(), ...machine, process.execPath, join(PACKAGE_ROOT, 'bin/clawproof.js')];
  return (...args) => run([...program, ...args], { env: { ...env, CLAWPROOF_HOME: WRITTEN_IN } });
}

test.each(['sqlite', 'postgres'])('a %s store opens whole', async (dialect) => {
  const { writtenAt, token, jobs, patch, verify } = JSON.parse(readFixture(`jobs/${dialect}.expected.json`));
  const restored = await restore(dialect);
  const cli = await commandLine(restored);
  expect(JSON.parse(await cli('jobs', 'verify', '--head', verify.head, '--json'))).toMatchObject({ intact: true });

  await using engine = await openEngine(restored.home, { env: restored.env });
  vi.setSystemTime(writtenAt);
  onTestFinished(() => void vi.useRealTimers());
  const [service, me] = [new JobService(engine), localPrincipal()];
  const asJson = (value) => JSON.parse(JSON.stringify(value));
  for (const { status, events } of Object.values(jobs)) {
    expect(asJson(await service.status(me, status.id))).toMatchObject(status);
    expect(asJson(await service.events(me, status.id)).events).toMatchObject(events);
  }
  const { content } = await service.artifact(me, jobs.finished.status.id, 'patch');
  expect(content.toString('base64')).toBe(patch.base64);
  const { secret, ...scope } = token;
  expect(await findToken(engine.store, secret)).toMatchObject(scope);
  expect(await secretValues(engine.store.db, engine.keys)).toEqual(['a-made-up-key-1234567']);
});

test.each(['sqlite', 'postgres'])('the unfinished jobs of a %s store go on', async (dialect) => {
  const { waiting, queued } = JSON.parse(readFixture(`jobs/${dialect}.expected.json`)).jobs;
  const { id, result } = waiting.status;
  const restored = await restore(dialect);
  const cli = await commandLine(restored);
  const stateOf = async (job) => JSON.parse(await cli('jobs', 'status', job, '--json')).state;

  await cli('worker', '--drain');
  // Its budget is empty, so a worker that takes it asks for more.
  expect(await stateOf(queued.status.id)).toBe('waiting_approval');
  // The request for approval lasted an hour. Once it has expired, the job asks again.
  if ((await stateOf(id)) === 'interrupted') {
    await cli('jobs', 'resume', id);
    await cli('worker', '--drain');
  }
  await cli('jobs', 'approve', id);
  await cli('worker', '--drain');
  expect(await stateOf(id)).toBe('succeeded');
  expect(restored.git('-C', 'remote.git', 'rev-parse', result.branch)).toBe(result.commit);
});
