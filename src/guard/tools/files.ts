import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import picomatch from 'picomatch';
import { withoutPrefix, withoutSuffix } from '../../core/text.ts';
import type { Policy } from '../grants/policy.ts';
import type { Disk } from './disk.ts';

/** OpenClaw puts these into the agent's prompt. */
const PROMPT_FILES = 'AGENTS,SOUL,IDENTITY,USER,MEMORY,BOOT,BOOTSTRAP,HEARTBEAT,TOOLS,DREAMS';
/** What steers an agent from the top of its workspace. */
const AT_TOP = [`{${PROMPT_FILES}}.md`, '{skills,memory}{,/**}'];
const AT_ANY_TOP = AT_TOP.map((glob) => `**/${glob}`);
/** Files that an agent, a shell, git, an editor or a CI service obeys unasked, or that hold keys, wherever they lie. */
const STEERING = [
  '**/{AGENTS,AGENTS.override,SKILL,HOOK,CLAUDE,CLAUDE.local,GEMINI}.md',
  '**/{.openclaw,.agents,.claude,.codex,.gemini,.opencode,.cursor,.windsurf,.kiro,.continue,.ssh,.config}{,/**}',
  '**/{.vscode,.idea,.zed,.devcontainer,.cargo,.direnv,.git,.githooks,.husky}{,/**}',
  '**/{.github,.gitlab,.gitea,.forgejo,.circleci,.buildkite,.woodpecker}{,/**}',
  '**/{openclaw.json*,opencode.json*,.mcp.json,.*rules,.env,.env.*,.envrc,.*rc,.*profile,.bash_*,.zshenv,authorized_keys}',
  // A folder with a HEAD in it can pass for a repository, whose configuration git then obeys.
  '**/{.gitconfig,.gitattributes,.gitmodules,HEAD,*.code-workspace,.dir-locals.el,.nvim.lua,.pnpmfile.cjs,{,.}mise*.toml,Jenkinsfile}',
  '**/{.aider.conf,.gitpod,.yarnrc,.gitlab-ci,.travis,.drone,.woodpecker,.pre-commit-config,{,.}lefthook*,{azure,bitbucket}-pipelines}.{yml,yaml}',
  'hooks/**',
];
const DAILY_NOTE = /^memory\/\d{4}-\d\d-\d\d[\w-]*\.md$/;
const MAX_LINKS = 40;
const MAX_PATH = 4096;

export interface FileInfo {
  /** Absolute, with links followed. */
  real: string;
  /** Relative to the workspace if it lies there, and else absolute. */
  shown: string;
  /** The ways in which the owner might have written it. */
  spellings: string[];
  inWorkspace: boolean;
  steering: boolean;
  /** For a file that the agent keeps about itself and its owner. */
  keeps: 'memory' | 'daily-note' | 'other' | undefined;
  /** Tools may differ on which file this is. */
  isAmbiguous: boolean;
  /** True also where that cannot be known. */
  exists: boolean;
  isDirectory: boolean;
}

/** Follows links as the system would, also where the end of the path does not exist yet. */
function follow(path: string, disk: Disk, budget = { links: MAX_LINKS }): string {
  let real: string = sep;
  for (const part of path.split(sep).filter(Boolean)) {
    real = join(real, part);
    if (disk.entry(real)?.kind !== 'link') continue;
    if (budget.links-- === 0) throw new Error(`${path} has too many levels of links`);
    const target = disk.target(real);
    real = follow(isAbsolute(target) ? target : `${dirname(real)}${sep}${target}`, disk, budget);
  }
  return real;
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
  const bare = withoutSuffix(pattern, '/');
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
  return withoutPrefix(expandHome(entry), './') || entry;
}

function liesIn(folder: string, file: string, disk: Disk | undefined): boolean {
  const spellings = [resolve(folder), ...(disk ? [follow(resolve(folder), disk)] : [])];
  return spellings.some((one) => `${file}${sep}`.toLowerCase().startsWith(join(one, sep).toLowerCase()));
}

export function expandHome(path: string): string {
  return path === '~' || path.startsWith('~/') ? homedir() + path.slice(1) : path;
}

/** Where an agent's files are. */
export interface Place {
  /** Without it the files are someone else's: paths are compared as text. */
  workspace?: { path: string; disk: Disk } | undefined;
  stateDir?: string | undefined;
  /** Whether a folder such as `src/memory`, deep in the workspace, is an ordinary one. */
  steersFromTopOnly?: boolean | undefined;
}

function keptAs(shown: string): FileInfo['keeps'] {
  if (shown === 'MEMORY.md') return 'memory';
  if (DAILY_NOTE.test(shown)) return 'daily-note';
  return shown.startsWith('memory/') || isPromptFile(shown) ? 'other' : undefined;
}

function isPromptFile(name: string): boolean {
  return name.endsWith('.md') && PROMPT_FILES.split(',').includes(name.slice(0, -3));
}

/** `inner` is the file's path in the workspace, if it lies there. */
function steers(file: string, inner: string | undefined, place: Place, policy: Policy): boolean {
  const { workspace, stateDir } = place;
  const isOutside = workspace === undefined || inner === undefined;
  if (isOutside && stateDir !== undefined && liesIn(stateDir, file, workspace?.disk)) return true;
  const name = (inner ?? file).normalize('NFKC').replace(/(?<![. ])[. ]+$/, '') || '.';
  const matches = (globs: readonly string[]): boolean =>
    matchesGlobs(globs, name.slice(isAbsolute(name) ? 1 : 0), file);
  return (
    matches(STEERING) ||
    matches(place.steersFromTopOnly && !isOutside ? AT_TOP : AT_ANY_TOP) ||
    isPromptFile(basename(name)) ||
    matchesGlobs(policy.steering, name, file)
  );
}

export function describeFile(path: string, place: Place & { cwd?: string | undefined }, policy: Policy): FileInfo {
  if (path.length > MAX_PATH) throw new Error(`a path has more than ${MAX_PATH} characters`);
  const { workspace } = place;
  const located = (file: string): string => (workspace ? follow(file, workspace.disk) : resolve(file));
  const root = located(resolve(workspace?.path ?? sep));
  const cleaned = expandHome(path);
  const joined = isAbsolute(cleaned) ? cleaned : `${place.cwd ?? root}${sep}${cleaned}`;
  const [lexical, real] = [resolve(joined), located(joined)];
  const within = (file: string): string | undefined => {
    const inner = relative(root, file);
    return inner === '..' || inner.startsWith(`..${sep}`) ? undefined : inner || '.';
  };
  const inner = within(real);
  const entry = workspace?.disk.entry(real);
  // A tool may resolve ".." before links or after them. Where the two differ, neither can be trusted.
  // The same goes for a path that some tools would trim or decode first.
  const isAmbiguous = /^(?:@|file:|\s)|\s$|\\/i.test(path) || (lexical !== real && located(lexical) !== real);
  const isUncertain = isAmbiguous || (entry?.kind === 'file' && entry.names > 1);
  const shown = inner ?? real;
  const spellings = [shown, real, real.replace(homedir(), '~')];
  if (inner !== undefined && entry?.kind === 'file') spellings.push(basename(real));
  return {
    real,
    shown,
    spellings: [...new Set(spellings)],
    inWorkspace: inner !== undefined && !isAmbiguous,
    steering:
      isUncertain ||
      steers(real, inner, place, policy) ||
      (lexical !== real && steers(lexical, within(lexical), place, policy)),
    keeps: workspace && !isUncertain ? keptAs(shown) : undefined,
    isAmbiguous,
    exists: workspace === undefined || entry !== undefined,
    isDirectory: entry?.kind === 'folder',
  };
}
