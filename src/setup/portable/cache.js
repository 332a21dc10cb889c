// The files in this folder are plain JavaScript because the launcher loads them on Node 20, which cannot strip types.
import { existsSync, realpathSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readlink, rm, stat, symlink, utimes } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const HEARTBEAT_MS = 5_000;
const SILENT_MS = 60_000;
const ABANDONED_MS = 3_600_000;

/**
 * @typedef {object} SetupOptions
 * @property {AbortSignal | undefined} [signal]
 * @property {NodeJS.ProcessEnv | undefined} [env] Where `PATH` and the `CLAWPROOF_` variables are read.
 */

/** @param {NodeJS.ProcessEnv} env */
export function cacheDirectory(env = process.env) {
  return resolve(env.CLAWPROOF_CACHE || join(env.HOME || homedir(), '.cache', 'clawproof'));
}

/**
 * The directory of a finished download, if there is one.
 * @param {string} name
 * @param {NodeJS.ProcessEnv} [env]
 */
export function findCached(name, env) {
  const link = join(cacheDirectory(env), fileName(name));
  return existsSync(link) ? realpathSync(link) : undefined;
}

/**
 * The directory that `fill` has filled, now or in an earlier run. Every attempt has a directory of its own, and a link
 * names the first that succeeds: nobody sees half a download, and nothing moves, which conda's prefixes cannot bear.
 * @param {string} name
 * @param {(directory: string) => Promise<void>} fill
 * @param {SetupOptions} [options]
 * @returns {Promise<string>}
 */
export async function cached(name, fill, { signal, env } = {}) {
  const found = findCached(name, env);
  if (found) return found;
  const link = join(cacheDirectory(env), fileName(name));
  const attempts = `${link}.attempts`;
  await mkdir(attempts, { recursive: true });
  const directory = await mkdtemp(join(attempts, `${Date.now()}-${process.pid}-`));
  const heartbeat = setInterval(() => void utimes(directory, new Date(), new Date()).catch(() => {}), HEARTBEAT_MS);
  try {
    while (!existsSync(link) && (await anEarlierAttemptRuns(attempts, basename(directory)))) {
      await sleep(250, undefined, { signal });
    }
    if (!existsSync(link)) {
      await fill(directory);
      await publish(join(basename(attempts), basename(directory)), link);
    }
    return realpathSync(link);
  } finally {
    clearInterval(heartbeat);
    await sweep(attempts, basename(directory), basename(await readlink(link).catch(() => '')));
  }
}

/** @param {string} name */
function fileName(name) {
  return name.replace(/[^\w.-]/g, (char) => `_${char.charCodeAt(0).toString(16)}`);
}

/** @param {string} target @param {string} link */
async function publish(target, link) {
  // A link whose directory someone has deleted would otherwise be in the way for good.
  if (!existsSync(link)) await rm(link, { force: true });
  await symlink(target, link).catch((error) => {
    if (!existsSync(link)) throw error;
  });
}

/** @param {string} directory */
async function silenceOf(directory) {
  return Date.now() - ((await stat(directory).catch(() => undefined))?.mtimeMs ?? 0);
}

/** Waiting only saves a second download, so a wrong answer does no harm. @param {string} attempts @param {string} own */
async function anEarlierAttemptRuns(attempts, own) {
  for (const other of await readdir(attempts)) {
    if (other < own && isAlive(Number(other.split('-')[1])) && (await silenceOf(join(attempts, other))) < SILENT_MS) {
      return true;
    }
  }
  return false;
}

/** @param {number} pid */
function isAlive(pid) {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** @param {string} attempts @param {string} own @param {string} published */
async function sweep(attempts, own, published) {
  for (const name of await readdir(attempts)) {
    const directory = join(attempts, name);
    if (name !== published && (name === own || (await silenceOf(directory)) > ABANDONED_MS)) {
      await rm(directory, { recursive: true, force: true, maxRetries: 3 });
    }
  }
}
