import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { tempDir } from '../../test/support/runs.ts';
import { placeBrowser } from './browser.ts';
import { outputOf } from './output.ts';
import { selectRuntime } from './select.ts';

const runtime = await selectRuntime('sandbox');

function browserThat(script) {
  const root = tempDir();
  mkdirSync(join(root, 'my chrome é'));
  writeFileSync(join(root, 'my chrome é/chrome'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  symlinkSync('my chrome é/chrome', join(root, 'link'));
  return { root, env: { CLAWPROOF_BROWSER: join(root, 'link') } };
}

test('a named browser runs in the sandbox, with its own folder, read-only, and no other', async () => {
  const { env } = browserThat('cd "$(dirname "$0")"; touch made 2>/dev/null; ls . ../link 2>/dev/null; true');
  const { program, mounts } = await placeBrowser(runtime, env);
  expect(await outputOf(runtime, { command: [program], mounts })).toBe('.:\nchrome');
});

test('a named browser that is missing or fails is an error, and no other takes its place', async () => {
  await expect(placeBrowser(runtime, { CLAWPROOF_BROWSER: '/no/such/chrome' })).rejects.toThrow(/no such file/);
  await expect(placeBrowser(runtime, browserThat('echo no libnss3 >&2; exit 1').env)).rejects.toThrow('no libnss3');
});

test.each(['my chrome é', 'my chrome é/me'])('its folder is refused when the home directory is %s', async (home) => {
  const { root, env } = browserThat('true');
  vi.stubEnv('HOME', join(root, home));
  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(placeBrowser(runtime, env)).rejects.toThrow('holds your home directory');
});
