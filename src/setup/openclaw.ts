import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { ClawproofError } from '../core/errors.ts';
import { parseJson, valueAt } from '../core/json.ts';
import { type NpmPackage, type SetupOptions, ensureNpmPackage } from './packages.ts';
import { findOnPath, run } from './portable/programs.js';

export const PINNED_OPENCLAW = '2026.9.6';

const ENTRY = 'openclaw.mjs';
/** While one of these exists, OpenClaw writes to its own package as it starts, and stops if it cannot. */
const UNFINISHED_MARKERS = ['.openclaw-lifecycle-pending', 'dist/openclaw-install-guard'];
const SHIM_LIMIT = 65_536;

export interface OpenClawInstall {
  /** The package's directory. */
  root: string;
  /** The script that Node runs. */
  entry: string;
  version: string;
  /** Named by `CLAWPROOF_OPENCLAW`, found on PATH, or downloaded. */
  source: 'override' | 'path' | 'cache';
  /** The directory to mount: it holds `root` and its dependencies. Mount it under its own base name. */
  directory: string;
}

export interface OpenClawOptions extends SetupOptions {
  /** Exactly this version: an install of another is passed over. */
  version?: string | undefined;
}

/** The user's own OpenClaw, which is found without running it, else one from npm. */
export async function ensureOpenClaw(options: OpenClawOptions = {}): Promise<OpenClawInstall> {
  const own = findOwnInstall(options.env ?? process.env);
  if (own && (options.version ?? own.version) === own.version) return finished(own);
  const version = options.version ?? PINNED_OPENCLAW;
  const finish = (installed: NpmPackage): Promise<void> => finishInstall(installed, options.signal);
  const { root } = await ensureNpmPackage('openclaw', version, { ...options, finish });
  const install = describe(root, 'cache');
  if (install) return install;
  throw new ClawproofError('setup', `The copy of OpenClaw in ${root} is damaged.`, {
    hint: `Delete ${dirname(dirname(root))}, and it will be fetched again.`,
  });
}

/** OpenClaw runs its own install scripts when it first starts; its dependencies need none. */
async function finishInstall({ directory, root }: NpmPackage, signal: AbortSignal | undefined): Promise<void> {
  const home = await mkdtemp(join(directory, 'home-'));
  const env = { HOME: home, TMPDIR: home, PATH: `${dirname(process.execPath)}:/usr/bin:/bin` };
  await run([process.execPath, join(root, ENTRY), '--version'], { env, cwd: home, signal });
  await rm(home, { recursive: true });
}

function finished(install: OpenClawInstall): OpenClawInstall {
  if (!UNFINISHED_MARKERS.some((marker) => existsSync(join(install.root, marker)))) return install;
  throw new ClawproofError('setup', `OpenClaw in ${install.root} has not finished installing itself.`, {
    hint: 'Run `openclaw --version` once, as the user who installed it.',
  });
}

function findOwnInstall(env: NodeJS.ProcessEnv): OpenClawInstall | undefined {
  const named = env.CLAWPROOF_OPENCLAW;
  const path = named ? resolve(named) : findOnPath('openclaw', env)[0];
  if (!path) return undefined;
  for (const root of existsSync(path) ? candidateRoots(realpathSync(path)) : []) {
    const install = describe(root, named ? 'override' : 'path');
    if (install) return install;
  }
  // Scanning another version in silence would describe an agent that the user does not run.
  throw new ClawproofError(named ? 'config' : 'setup', `${path} does not lead to an OpenClaw package.`, {
    hint: `Set CLAWPROOF_OPENCLAW to the directory that holds ${ENTRY}; \`npm root -g\` prints its parent.`,
  });
}

/** Where the package may be, given its directory, npm's link to it, or the shell script that pnpm or an installer wrote. */
function candidateRoots(path: string): string[] {
  const stats = statSync(path);
  if (stats.isDirectory()) return [path, join(path, 'node_modules', 'openclaw')];
  const script = stats.size < SHIM_LIMIT ? readFileSync(path, 'utf8') : '';
  const named = [...script.matchAll(/"([^"\n]+)"|'([^'\n]+)'|(\S+)/g)]
    .map((match) => (match[1] ?? match[2] ?? match[0]).replace(/^\$\{?basedir\}?/, () => dirname(path)))
    .filter((word) => word.startsWith('/') && /\.m?js$/.test(word));
  return [path, ...named].flatMap((file) => [dirname(file), dirname(dirname(file))]);
}

function describe(candidate: string, source: OpenClawInstall['source']): OpenClawInstall | undefined {
  if (![ENTRY, 'package.json'].every((file) => existsSync(join(candidate, file)))) return undefined;
  const root = realpathSync(candidate);
  const manifest = parseJson(readFileSync(join(root, 'package.json'), 'utf8'));
  const version = valueAt(manifest, 'version');
  if (valueAt(manifest, 'name') !== 'openclaw' || typeof version !== 'string') return undefined;
  return { root, entry: join(root, ENTRY), version, source, directory: installDirectory(root) };
}

/** pnpm links dependencies from across its store, and a project's install hoists them beside the package. */
function installDirectory(root: string): string {
  const store = root.indexOf(`${sep}node_modules${sep}.pnpm${sep}`);
  if (store >= 0) return join(root.slice(0, store), 'node_modules');
  return basename(dirname(root)) === 'node_modules' ? dirname(root) : root;
}
