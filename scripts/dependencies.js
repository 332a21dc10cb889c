import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { npm } from '../src/setup/portable/npm.js';
import { announced } from '../src/setup/portable/progress.js';

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));

/** An optional package counts only if it is this platform's build of something. */
function isNeeded({ optional, os, cpu, libc }) {
  if (!optional) return true;
  const ownLibc = existsSync('/etc/alpine-release') ? 'musl' : 'glibc';
  return os?.includes(process.platform) && cpu?.includes(process.arch) && (libc?.includes(ownLibc) ?? true);
}

/** Brings `node_modules` up to the lock file, and leaves it alone if it is there already. */
export async function ensureDependencies(root) {
  const upToDate = Object.entries(readJson(join(root, 'package-lock.json')).packages).every(([path, locked]) => {
    const manifest = join(root, path, 'package.json');
    return !path || !isNeeded(locked) || (existsSync(manifest) && readJson(manifest).version === locked.version);
  });
  if (upToDate) return;
  const args = ['install', '--no-save', '--ignore-scripts', '--include=dev', '--include=optional'];
  await announced("Downloading Clawproof's dependencies from npm (once)", (onLine) => npm(args, { cwd: root, onLine }));
}
