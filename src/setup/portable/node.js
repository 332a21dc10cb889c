import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { findCached } from './cache.js';
import { condaEntry, condaPrefix } from './conda.js';
import { findOnPath, run } from './programs.js';

const CONDA_NODE = 'nodejs>=24.16,<25';
const ANSWER_MS = 30_000;

/** OpenClaw's own range: 24.16 and later in 24, or 26.1 and later. @param {string} version */
export function isAcceptedNode(version) {
  const [major = 0, minor = 0] = version.split('.').map(Number);
  return (major === 24 && minor >= 16) || (major === 26 && minor >= 1) || major > 26;
}

/** The executable behind a Node that will do, since `path` may be a version manager's shim. @param {string} path */
async function accepted(path) {
  const question = [path, '--print', 'process.versions.node + " " + process.execPath'];
  const answer = await run(question, { signal: AbortSignal.timeout(ANSWER_MS) }).catch(() => '');
  const [, version = '', execPath] = /^([\d.]+) (.+)$/m.exec(answer) ?? [];
  return isAcceptedNode(version) ? execPath : undefined;
}

/** A Node that OpenClaw accepts: on PATH, in the cache, else conda-forge's. */
export async function ensureNode() {
  for (const path of findOnPath('node')) {
    const node = realpathSync(path) === process.execPath ? undefined : await accepted(path);
    if (node) return node;
  }
  const known = findCached(condaEntry(CONDA_NODE));
  try {
    const node = join(await condaPrefix(CONDA_NODE), 'bin', 'node');
    if (known || (await accepted(node))) return node;
    throw new Error(`${node} does not run`);
  } catch (cause) {
    const advice = [
      `Node 24 (24.16 or later) or 26.1 or later is needed, as for OpenClaw itself, and this is ${process.version}.`,
      `It could not be fetched: ${cause instanceof Error ? cause.message : String(cause)}`,
      process.platform === 'darwin'
        ? 'Install it with `brew install node@24 && brew link --overwrite --force node@24`, or `nvm install 24`.'
        : 'Install it with `nvm install 24`, or from https://nodejs.org/en/download, and run this again.',
    ];
    throw new Error(advice.join('\n'), { cause });
  }
}
