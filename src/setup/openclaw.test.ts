import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { tempDir } from '../../test/support/runs.ts';
import { PINNED_OPENCLAW, ensureOpenClaw } from './openclaw.ts';

/** A prefix with a package at `place`, and an `openclaw` that is a link to it or else the given script. */
function installed(place, script) {
  const prefix = tempDir();
  const root = join(prefix, place);
  for (const directory of [root, join(prefix, 'bin')]) mkdirSync(directory, { recursive: true });
  writeFileSync(join(root, 'package.json'), JSON.stringify({ name: 'openclaw', version: '2026.7.1' }));
  writeFileSync(join(root, 'openclaw.mjs'), 'throw new Error("must not run")', { mode: 0o755 });
  if (script) writeFileSync(join(prefix, 'bin/openclaw'), `#!/bin/sh\n${script(root)}\n`, { mode: 0o755 });
  else symlinkSync(join(root, 'openclaw.mjs'), join(prefix, 'bin/openclaw'));
  return { prefix, root, env: { ...process.env, CLAWPROOF_OPENCLAW: '', PATH: `${prefix}/bin:${process.env.PATH}` } };
}

const PNPM = 'global/node_modules/.pnpm/openclaw@2026.7.1/node_modules/openclaw';

test.each([
  ["npm's link", 'lib/node_modules/openclaw', undefined, 'lib/node_modules'],
  ["pnpm's shim", PNPM, () => `exec node "$basedir/../${PNPM}/openclaw.mjs" "$@"`, 'global/node_modules'],
  ["an installer's wrapper round a checkout", 'code', (root) => `exec node "${root}/dist/entry.js" "$@"`, 'code'],
])("finds the user's install through %s", async (_name, place, script, directory) => {
  const { prefix, root, env } = installed(place, script);
  expect(await ensureOpenClaw({ env })).toEqual({
    root,
    entry: join(root, 'openclaw.mjs'),
    version: '2026.7.1',
    source: 'path',
    directory: join(prefix, directory),
  });
});

test('CLAWPROOF_OPENCLAW wins, as the package, its entry or its project, and is refused if it is none', async () => {
  const { env } = installed('lib/node_modules/openclaw');
  const { prefix, root } = installed('node_modules/openclaw');
  const named = (path) => ensureOpenClaw({ env: { ...env, CLAWPROOF_OPENCLAW: path } });
  for (const path of [root, join(root, 'openclaw.mjs'), prefix])
    expect(await named(path)).toMatchObject({ root, source: 'override' });
  await expect(named(dirname(root) + '-typo')).rejects.toMatchObject({ code: 'config' });
});

test('an install that cannot be traced, or is unfinished, is never swapped for another in silence', async () => {
  const opaque = installed('code', () => 'exec some-version-manager openclaw "$@"');
  await expect(ensureOpenClaw(opaque)).rejects.toMatchObject({ hint: expect.stringContaining('CLAWPROOF_OPENCLAW') });
  const unfinished = installed('lib/node_modules/openclaw');
  writeFileSync(join(unfinished.root, '.openclaw-lifecycle-pending'), '');
  await expect(ensureOpenClaw(unfinished)).rejects.toMatchObject({
    hint: expect.stringContaining('openclaw --version'),
  });
});

test("a version other than the user's comes from npm", { timeout: 900_000 }, async () => {
  const { env } = installed('lib/node_modules/openclaw');
  expect(await ensureOpenClaw({ env, version: PINNED_OPENCLAW })).toMatchObject({
    version: PINNED_OPENCLAW,
    source: 'cache',
  });
});
