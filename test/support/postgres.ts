import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import pg from 'pg';
import { afterAll, beforeAll, vi } from 'vitest';
import { ensureCondaPackage } from '../../src/setup/packages.ts';

/** A real PostgreSQL for the tests of one file, on a socket in a temporary directory. */
export function usePostgres() {
  const state = { bin: '', directory: '', server: undefined, databases: 0 };
  const urlOf = (database) => `postgres://postgres@localhost/${database}?host=${state.directory}`;
  // PostgreSQL does not run as root, so there it gets a user namespace in which it is someone else.
  const launch = (program, ...args) => {
    const [first, ...rest] = [
      ...(process.getuid() === 0 ? ['unshare', '--map-user=1000', '--map-group=1000'] : []),
      join(state.bin, program),
    ];
    return spawn(first, [...rest, '-D', join(state.directory, 'data'), ...args], {
      stdio: ['ignore', 'ignore', 'pipe'],
    });
  };
  const query = async (statement) => {
    const client = new pg.Client(urlOf('postgres'));
    await client.connect();
    await client.query(statement).finally(() => client.end());
  };
  const start = async () => {
    const server = launch(
      'postgres',
      '-k',
      state.directory,
      '-c',
      'listen_addresses=',
      '-c',
      'fsync=off',
      '-c',
      'shared_buffers=16MB',
    );
    state.server = { process: server, exited: once(server, 'exit') };
    server.stderr.resume();
    await vi.waitFor(() => query('select 1'), { timeout: 60_000, interval: 100 });
  };
  /** As a crash: no checkpoint, and no goodbye to its clients. */
  const stop = async () => {
    state.server?.process.kill('SIGQUIT');
    await state.server?.exited;
  };
  beforeAll(async () => {
    state.bin = join(await ensureCondaPackage('postgresql=17'), 'bin');
    state.directory = mkdtempSync(join(tmpdir(), 'clawproof-pg-'));
    const init = launch('initdb', '--username=postgres', '--auth=trust', '--no-sync', '--no-locale', '--encoding=UTF8');
    const [errors, [status]] = await Promise.all([text(init.stderr), once(init, 'exit')]);
    if (status !== 0) throw new Error(`initdb failed: ${errors}`);
    await start();
  }, 600_000);
  afterAll(async () => {
    await stop();
    if (state.directory) rmSync(state.directory, { recursive: true, force: true });
  }, 60_000);
  return {
    start,
    stop,
    directory: () => state.directory,
    async newDatabase() {
      const name = `test${++state.databases}`;
      await query(`create database ${name}`);
      return urlOf(name);
    },
  };
}
