import { readdir } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { makeHome } from '../../test/support/user-state.ts';
import { outputOf } from '../sandbox/output.ts';
import { selectRuntime } from '../sandbox/select.ts';
import { PINNED_OPENCLAW } from '../setup/openclaw.ts';
import { compileCacheFor, ensureCompiled } from './compile-cache.ts';

const runtime = await selectRuntime('sandbox');
const RAN = "import { writeFileSync } from 'node:fs';\nwriteFileSync('/run/compiled/ran', '');\n";
const NO_CACHE = { mounts: [], env: { NODE_DISABLE_COMPILE_CACHE: '1' } };

async function setting() {
  const host = await makeHome({
    'dist/a.mjs': `import 'not-installed';\n${RAN}`,
    'dist/b.mjs': 'export const b = 1;\n',
  });
  const install = { version: PINNED_OPENCLAW, entry: '/run/app/openclaw.mjs', mounts: [{ host, path: '/run/app' }] };
  return { runtime, install, env: { CLAWPROOF_CACHE: await makeHome({}) } };
}

test('modules are compiled without running, and a gateway can use the cache but not write it', async () => {
  const given = await setting();
  await using first = compileCacheFor(given);
  expect(first).toMatchObject(NO_CACHE);
  expect(await readdir(await ensureCompiled(given, new AbortController().signal))).not.toContain('ran');

  await using cache = compileCacheFor(given);
  const spec = {
    env: { ...cache.env, NODE_DEBUG_NATIVE: 'COMPILE_CACHE' },
    mounts: [...given.install.mounts, ...cache.mounts],
  };
  const inside = (script) => outputOf(runtime, { ...spec, command: ['sh', '-c', script] });
  expect(await inside('node /run/app/dist/b.mjs 2>&1')).toMatch(/b\.mjs was accepted/);
  await expect(inside('touch "$NODE_COMPILE_CACHE/planted"')).rejects.toThrow('Read-only');

  expect(compileCacheFor({ ...given, runtime: { kind: 'local' } })).toMatchObject(NO_CACHE);
  expect(compileCacheFor({ ...given, install: { ...given.install, version: '2026.6.11' } })).toMatchObject(NO_CACHE);
});
