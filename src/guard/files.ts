import { lstatSync, readlinkSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import picomatch from 'picomatch';
import type { Policy } from './policy.ts';

/** Files that an agent, a shell or git obeys, or that hold the keys to an account, wherever they lie. */
const STEERING = [
  '**/{AGENTS,SOUL,IDENTITY,USER,MEMORY,BOOT,BOOTSTRAP,HEARTBEAT,TOOLS,DREAMS,SKILL,HOOK,CLAUDE,GEMINI}.md',
  '**/{skills,memory,.openclaw,.agents,.claude,.codex,.cursor,.vscode,.git,.github,.husky,.ssh,.config}{,/**}',
  '**/{openclaw.json*,.mcp.json,.env,.env.*,.envrc,.*rc,.*profile,.bash_*,.zshenv,.gitconfig,.gitattributes,authorized_keys}',
  'hooks/**',
];
const MAX_LINKS = 40;

export interface FileInfo {
  /** Absolute, with links followed. */
  real: string;
  /** Relative to the workspace if it lies there, and else absolute. */
  shown: string;
  /** The ways in which the owner might have written it. */
  spellings: string[];
  inWorkspace: boolean;
  steering: boolean;
  /** Tools may differ on which file this is. */
  isAmbiguous: boolean;
  /** True also where that cannot be known. */
  exists: boolean;
  isDirectory: boolean;
}

/** Follows links as the system would, also where the end of the path does not exist yet. */
function follow(path: string, budget = { links: MAX_LINKS }): string {
  let real: string = sep;
  for (const part of path.split(sep)) {
    real = join(real, part);
    if (!entryAt(real, lstatSync)?.isSymbolicLink()) continue;
    if (budget.links-- === 0) throw new Error(`${path} has too many levels of links`);
    const target = readlinkSync(real);
    real = follow(isAbsolute(target) ? target : `${dirname(real)}${sep}${target}`, budget);
  }
  return real;
}

function entryAt(path: string, stat: typeof statSync) {
  try {
    return stat(path, { throwIfNoEntry: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOTDIR') return undefined;
    throw error;
  }
}

const matchers = new WeakMap<readonly string[], (path: string) => boolean>();

export function matchesGlobs(globs: readonly string[], path: string): boolean {
  if (globs.length === 0) return false;
  const matcher = matchers.get(globs) ?? picomatch(globs.map(expandHome), { dot: true, nocase: true });
  matchers.set(globs, matcher);
  return matcher(path);
}

function expandHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, () => homedir());
}

/** Without a workspace the files are someone else's: paths are compared as text, and the disk is not read. */
export function describeFile(
  path: string,
  where: { workspace?: string | undefined; cwd?: string | undefined },
  policy: Policy,
): FileInfo {
  const { workspace } = where;
  const root = workspace === undefined ? sep : follow(resolve(workspace));
  const cleaned = expandHome(path);
  const joined = isAbsolute(cleaned) ? cleaned : `${where.cwd ?? root}${sep}${cleaned}`;
  const lexical = resolve(joined);
  const real = workspace === undefined ? lexical : follow(joined);
  const within = (file: string): string | undefined => {
    const inner = relative(root, file);
    return inner === '..' || inner.startsWith(`..${sep}`) ? undefined : inner || '.';
  };
  const stats = workspace === undefined ? undefined : entryAt(real, statSync);
  const shown = within(real) ?? real;
  const steers = (file: string): boolean => {
    const name = (within(file) ?? file).normalize('NFKC').replace(/[. ]+$/, '') || '.';
    return matchesGlobs(STEERING, name.replace(/^\//, '')) || matchesGlobs(policy.steering, name);
  };
  // A tool may resolve ".." before links or after them. Where the two differ, neither can be trusted.
  // The same goes for a path that some tools would trim or decode first.
  const isAmbiguous = /^(?:@|file:|\s)|\s$|\\/i.test(path) || (workspace !== undefined && follow(lexical) !== real);
  const hasOtherNames = stats !== undefined && stats.isFile() && stats.nlink > 1;
  const spellings = [shown, real, real.replace(homedir(), '~')];
  if (within(real) !== undefined && stats?.isFile()) spellings.push(basename(real));
  return {
    real,
    shown,
    spellings,
    inWorkspace: within(real) !== undefined && !isAmbiguous,
    steering: steers(real) || steers(lexical) || isAmbiguous || hasOtherNames,
    isAmbiguous,
    exists: workspace === undefined || stats !== undefined,
    isDirectory: stats?.isDirectory() ?? false,
  };
}
