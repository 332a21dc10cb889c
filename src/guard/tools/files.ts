import { lstatSync, readlinkSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import picomatch from 'picomatch';
import type { Policy } from '../grants/policy.ts';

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

interface Glob {
  isException: boolean;
  isAbsolute: boolean;
  matches(path: string): boolean;
}

/** `!` makes an exception, a folder stands for what is in it, and a name such as `app/(shop)` also stands for itself. */
function compile(entry: string): Glob {
  const isException = entry.startsWith('!');
  const pattern = asPath(entry.slice(isException ? 1 : 0));
  const bare = pattern.replace(/\/$/, '');
  const mayBeFolder = isException || pattern !== bare || !pattern.includes('*');
  const patterns = mayBeFolder ? [bare, `${bare}/**`].filter(Boolean) : [pattern];
  const matches = picomatch(patterns, { dot: true, nocase: true, nonegate: true });
  return { isException, isAbsolute: isAbsolute(pattern), matches };
}

const compiled = new WeakMap<readonly string[], Glob[]>();

/** A relative glob is compared with `inner`, and an absolute one with `whole`. An exception is compared with both. */
function matchesGlobs(entries: readonly string[], inner: string | undefined, whole: string): boolean {
  const globs = compiled.get(entries) ?? entries.map(compile);
  compiled.set(entries, globs);
  return (
    globs.some((glob) => !glob.isException && glob.matches(glob.isAbsolute ? whole : (inner ?? ''))) &&
    !globs.some((glob) => glob.isException && (glob.matches(inner ?? '') || glob.matches(whole)))
  );
}

/** Whether a list under `allow` covers a file. Only an absolute glob reaches out of the workspace. */
export function isListed(entries: readonly string[], file: FileInfo): boolean {
  return matchesGlobs(entries, file.inWorkspace ? file.shown : undefined, file.real);
}

/** Whether a list under `allow` has this very file, and not only a glob or a folder that covers it. */
export function isSpelledOut(entries: readonly string[], file: FileInfo): boolean {
  return entries.map(asPath).some((path) => path === file.shown || path === file.real);
}

function asPath(entry: string): string {
  return expandHome(entry).replace(/^\.\/(?=.)/, '');
}

function liesIn(folder: string, file: string): boolean {
  const spellings = [resolve(folder), follow(resolve(folder))];
  return spellings.some((one) => `${file}${sep}`.toLowerCase().startsWith(join(one, sep).toLowerCase()));
}

function expandHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, () => homedir());
}

/** Without a workspace the files are someone else's: paths are compared as text, and the disk is not read. */
export function describeFile(
  path: string,
  where: { workspace?: string | undefined; cwd?: string | undefined; stateDir?: string | undefined },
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
    const isOutside = workspace === undefined || within(file) === undefined;
    if (isOutside && where.stateDir !== undefined && liesIn(where.stateDir, file)) return true;
    const name = (within(file) ?? file).normalize('NFKC').replace(/[. ]+$/, '') || '.';
    return matchesGlobs(STEERING, name.replace(/^\//, ''), file) || matchesGlobs(policy.steering, name, file);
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
