import { realpathSync } from 'node:fs';
import { join } from 'node:path';
import { cached, findCached } from './cache.js';
import { condaEntry, condaPrefix } from './conda.js';
import { fetchOfficialNode } from './official-node.js';
import { findOnPath, run } from './programs.js';

const CONDA_NODE = 'nodejs>=24.16,<25';
const OFFICIAL_NODE = 'node-24';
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

/** @param {string} prefix */
const nodeIn = (prefix) => join(prefix, 'bin', 'node');

/** @param {string} prefix */
async function checkRuns(prefix) {
  if (!(await accepted(nodeIn(prefix)))) throw new Error('the Node that was downloaded does not run on this system');
}

async function fromConda() {
  const prefix = await condaPrefix(CONDA_NODE);
  await checkRuns(prefix);
  return prefix;
}

function fromNodeProject() {
  return cached(OFFICIAL_NODE, (directory) => fetchOfficialNode(directory).then(() => checkRuns(directory)));
}

/** A Node that OpenClaw accepts: on PATH, in the cache, from conda-forge if micromamba is there, else the official build. */
export async function ensureNode() {
  for (const path of findOnPath('node')) {
    const node = realpathSync(path) === process.execPath ? undefined : await accepted(path);
    if (node) return node;
  }
  const known = findCached(OFFICIAL_NODE);
  if (known) return nodeIn(known);
  if (findCached(condaEntry(CONDA_NODE))) return nodeIn(await condaPrefix(CONDA_NODE));
  const problems = [];
  for (const source of [fromConda, fromNodeProject]) {
    try {
      return nodeIn(await source());
    } catch (error) {
      problems.push(`  ${error instanceof Error ? error.message : String(error)}`);
    }
  }
  const advice = [
    `Node 24 (24.16 or later) or 26.1 or later is needed, as for OpenClaw itself, and this is ${process.version}.`,
    'It could be fetched neither from conda-forge nor from the Node project:',
    ...problems,
    process.platform === 'darwin'
      ? 'Install it with `brew install node@24 && brew link --overwrite --force node@24`, or `nvm install 24`.'
      : 'Install it with `nvm install 24`, or from https://nodejs.org/en/download, and run this again.',
  ];
  throw new Error(advice.join('\n'));
}
