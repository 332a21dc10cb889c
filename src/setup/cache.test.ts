import { spawn } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { listenOnLoopback } from '../../test/support/loopback.ts';
import { processesNaming } from '../../test/support/processes.ts';
import { tempDir } from '../../test/support/runs.ts';
import { ensureBubblewrap } from './bubblewrap.ts';
import { ensureCondaPackage, ensureNpmPackage } from './packages.ts';
import { cached, findCached } from './portable/cache.js';
import { run } from './portable/programs.js';

const PATIENT = { timeout: 30_000 };
const emptyCache = (more = {}) => ({ ...process.env, CLAWPROOF_CACHE: tempDir(), ...more });
const writing = (text) => vi.fn((directory) => sleep(50).then(() => writeFileSync(join(directory, 'file'), text)));
const contentOf = (directory) => readFileSync(join(directory, 'file'), 'utf8');

test('callers at the same moment all get one whole download, and later ones fetch nothing', async () => {
  const env = emptyCache();
  const directories = await Promise.all([1, 2, 3, 4].map(() => cached('@a/b>=1', writing('whole'), { env })));
  expect(new Set(directories).size).toBe(1);
  expect(readdirSync(dirname(directories[0]))).toHaveLength(1);
  expect(contentOf(await cached('@a/b>=1', writing('again'), { env }))).toBe('whole');
});

test('a download that failed, or that someone deleted, is fetched again', async () => {
  const env = emptyCache();
  const failing = (directory) => writing('half')(directory).then(() => Promise.reject(new Error('cut off')));
  await expect(cached('thing', failing, { env })).rejects.toThrow('cut off');
  expect(findCached('thing', env)).toBeUndefined();
  rmSync(await cached('thing', writing('first'), { env }), { recursive: true });
  expect(contentOf(await cached('thing', writing('second'), { env }))).toBe('second');
});

test('a caller waits for a download under way, and takes over when that is killed, installer and all', async () => {
  const env = emptyCache({ DURATION: `600.${randomInt(1e9)}` });
  const script = `import { cached } from './portable/cache.js'; import { run } from './portable/programs.js';
    await cached('thing', () => run(['sh', '-c', 'sleep $DURATION; true']));`;
  const other = spawn(process.execPath, ['--input-type=module', '-e', script], { env, cwd: import.meta.dirname });
  await expect.poll(() => processesNaming(env.DURATION), PATIENT).toHaveLength(1);
  const fill = writing('whole');
  const waiting = cached('thing', fill, { env });
  await sleep(300);
  expect(fill).not.toHaveBeenCalled();
  other.kill('SIGKILL');
  await once(other, 'exit');
  expect(contentOf(await waiting)).toBe('whole');
  await expect.poll(() => processesNaming(env.DURATION), PATIENT).toEqual([]);
});

test('an abort ends the installer', async () => {
  const stop = new AbortController();
  const running = run(['sh', '-c', 'echo started; sleep 600'], {
    signal: stop.signal,
    onLine: () => stop.abort('stop'),
  });
  await expect(running).rejects.toBe('stop');
});

/** A registry on loopback with one package, whose install script leaves a file. */
async function registry() {
  const directory = tempDir();
  const manifest = { name: 'sample', version: '1.0.0', scripts: { postinstall: 'touch scripted' } };
  mkdirSync(join(directory, 'package'));
  writeFileSync(join(directory, 'package/package.json'), JSON.stringify(manifest));
  await run(['tar', 'czf', 'sample.tgz', 'package'], { cwd: directory });
  const server = createServer((request, response) => {
    const versions = { '1.0.0': { ...manifest, hasInstallScript: true, dist: { tarball: `${url}/sample.tgz` } } };
    response.end(
      request.url === '/sample.tgz'
        ? readFileSync(join(directory, 'sample.tgz'))
        : JSON.stringify({ name: 'sample', versions }),
    );
  });
  const { url } = await listenOnLoopback((socket) => server.emit('connection', socket));
  return { npm_config_registry: url, npm_config_cache: join(directory, 'npm'), npm_config_update_notifier: 'false' };
}

test('an npm package is announced once, runs its scripts only if asked, and is named if it is missing', async () => {
  const env = emptyCache(await registry());
  using stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  const files = async (options) => readdirSync((await ensureNpmPackage('sample', '1.0.0', { env, ...options })).root);
  expect([await files(), await files()]).toEqual([['package.json'], ['package.json']]);
  expect(stderr.mock.calls.filter(([line]) => String(line).startsWith('Downloading sample 1.0.0'))).toHaveLength(1);
  expect(await files({ scripts: true })).toContain('scripted');
  await expect(ensureNpmPackage('sample', '2.0.0', { env })).rejects.toMatchObject({
    code: 'setup',
    message: expect.stringContaining('No matching version'),
  });
});

test('without micromamba, the error says what to install', async () => {
  const env = { CLAWPROOF_CACHE: tempDir(), PATH: tempDir() };
  await expect(ensureCondaPackage('postgresql', { env })).rejects.toThrow('micromamba is not on PATH');
  await expect(ensureBubblewrap({ env })).rejects.toMatchObject({
    hint: expect.stringContaining('apt install bubblewrap'),
  });
});
