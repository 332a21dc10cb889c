import { execFileSync } from 'node:child_process';
import { globSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { placeBrowser } from '../../src/sandbox/browser.ts';
import { selectRuntime } from '../../src/sandbox/select.ts';
import { cached } from '../../src/setup/portable/cache.js';
import { findOnPath } from '../../src/setup/portable/programs.js';
import { announced } from '../../src/setup/portable/progress.js';

const PROGRAMS = ['chromium', 'chromium-browser', 'google-chrome'];
const args = ['--disable-gpu', '--disable-quic'];
const LAUNCHER = `#!/bin/sh
here=$(dirname "$0")
for folder in "$here"/lib/*-linux-gnu "$here"/usr/lib/*-linux-gnu; do libraries="$libraries:$folder:$folder/pulseaudio"; done
export LD_LIBRARY_PATH="\${libraries#:}" XDG_DATA_HOME="$here/usr/share"
exec "$here/usr/lib/chromium/chromium-headless-shell" "$@"
`;

/** Debian's Chromium, unpacked into the cache without touching the system. */
async function cachedChromium() {
  const root = await cached('debian-chromium-shell', (directory) =>
    announced("Downloading Debian's Chromium (once)", async () => unpackChromium(directory)),
  );
  return join(root, 'chromium');
}

export async function launchChromium(env = process.env) {
  const [installed] = PROGRAMS.flatMap((name) => findOnPath(name, env));
  return chromium.launch({ executablePath: installed ?? (await cachedChromium()), args });
}

/** Gives a scanned agent a browser, where the system has none that the sandbox can run. */
export async function browserEnv() {
  return (await placeBrowser(await selectRuntime('sandbox'))) ? {} : { CLAWPROOF_BROWSER: await cachedChromium() };
}

function unpackChromium(root) {
  const apt = join(root, 'apt');
  for (const name of ['lists', 'archives']) mkdirSync(join(apt, name, 'partial'), { recursive: true });
  const own = [`Dir::State::Lists=${apt}/lists`, `Dir::Cache=${apt}`, 'Debug::NoLocking=1'].flatMap((one) => [
    '-o',
    one,
  ]);
  const aptGet = (...words) => execFileSync('apt-get', [...own, '-qq', ...words], { cwd: apt, encoding: 'utf8' });
  const wanted = ['chromium-headless-shell', 'chromium-common', 'fonts-dejavu-core'];
  aptGet('update');
  const missing = aptGet('install', '--simulate', '--no-install-recommends', ...wanted).match(/(?<=^Inst )\S+/gm) ?? [];
  aptGet('download', ...new Set([...wanted, ...missing]));
  for (const archive of globSync(`${apt}/*.deb`)) execFileSync('dpkg-deb', ['--extract', archive, root]);
  rmSync(apt, { recursive: true });
  writeFileSync(join(root, 'chromium'), LAUNCHER, { mode: 0o755 });
}
