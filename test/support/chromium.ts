import { execFileSync } from 'node:child_process';
import { globSync, mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { cached } from '../../src/setup/portable/cache.js';
import { findOnPath } from '../../src/setup/portable/programs.js';
import { announced } from '../../src/setup/portable/progress.js';

const PROGRAMS = ['chromium', 'chromium-browser', 'google-chrome'];
const args = ['--disable-gpu', '--disable-quic'];

/** The Chromium on PATH, or else Debian's, unpacked into the cache without touching the system. */
export async function launchChromium(env = process.env) {
  const [executablePath] = PROGRAMS.flatMap((name) => findOnPath(name, env));
  if (executablePath) return chromium.launch({ executablePath, args });
  const root = await cached('debian-chromium', (directory) =>
    announced("Downloading Debian's Chromium (once)", async () => unpackChromium(directory)),
  );
  const libraries = globSync(`${root}/{usr/,}lib/*-linux-gnu{,/pulseaudio}`).join(':');
  return chromium.launch({
    executablePath: join(root, 'usr/lib/chromium/chromium-headless-shell'),
    args,
    env: { ...process.env, LD_LIBRARY_PATH: libraries, XDG_DATA_HOME: join(root, 'usr/share') },
  });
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
}
