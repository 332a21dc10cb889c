import { posix } from 'node:path';
import picomatch from 'picomatch';
import type { PathChange } from '../git/inventory.ts';
import type { Policy } from '../policy.ts';

const MAX_CHANGE_BYTES = 8 * 1024 * 1024;

/** Files that instruct agents, set policy, or run by themselves on a developer's machine or in CI. */
const ALWAYS_PROTECTED = [
  '**/{.clawproof,.claude,.codex,.cursor,.gemini,.opencode,.agents,.vscode,.devcontainer}{,/**}',
  '**/{.github,.gitea,.forgejo,.circleci,.buildkite,.ci,.husky,.githooks}{,/**}',
  '**/{AGENTS,AGENTS.override,CLAUDE,CLAUDE.local,GEMINI,SOUL,SKILL}.md',
  '**/{clawproof.yaml,opencode.json,opencode.jsonc,.mcp.json,.cursorrules,.envrc,CODEOWNERS}',
  '**/{.gitlab-ci.yml,.travis.yml,azure-pipelines.yml,Jenkinsfile,.pre-commit-config.yaml}',
  '**/{.git,.gitmodules,.gitattributes}{,/**}',
];

/** Characters that hide or disguise a name, or that mean another name on some file system. */
const UNSAFE_NAME = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\\\ufffd]|(^|\/)git~1(\/|$)|[. ](\/|$)/iu;

/** Web frameworks name directories `(admin)` and `[user-id]`, which as patterns would not match themselves. */
function readingsOf(glob: string): string[] {
  const pattern = posix
    .normalize(glob.normalize())
    .replace(/\/+$/, '')
    .replace(/(?<![\\@!?*+])\(([^()|\\]*)\)/g, '\\($1\\)');
  return [pattern, pattern.replace(/(?<!\\)[[\]]/g, '\\$&')];
}

/** A pattern that names a directory covers all that is in it. An accent matches however it is encoded. */
export function matcher(globs: readonly string[], options: { nocase?: boolean } = {}): (path: string) => boolean {
  const patterns = globs.flatMap(readingsOf).flatMap((glob) => [glob, `${glob}/**`]);
  const matches = picomatch(patterns, { dot: true, ...options });
  return (path) => matches(path.normalize());
}

export interface Contract extends Pick<Policy, 'protect' | 'executables' | 'maxFiles'> {
  write: string[][];
  /** A file at, in or above one of these would take its place in the tree. */
  submodules: string[];
}

function overlaps(a: string, b: string): boolean {
  return `${a}/`.startsWith(`${b}/`) || `${b}/`.startsWith(`${a}/`);
}

/** Whether the implementer may change a path. */
export function writableBy({ roles, protect, write = [] }: Policy): (path: string) => boolean {
  const lists = (roles.implementer?.write ?? [write]).map((globs) => matcher(globs));
  const isProtected = matcher([...ALWAYS_PROTECTED, ...protect], { nocase: true });
  return (path) => !isProtected(path) && lists.every((allows) => allows(path));
}

function judgeBy(contract: Contract): (change: PathChange) => string | undefined {
  const lists = contract.write.map((globs) => matcher(globs));
  const isProtected = matcher([...ALWAYS_PROTECTED, ...contract.protect], { nocase: true });
  return ({ path, before, after }) => {
    if (UNSAFE_NAME.test(path)) return 'has an unsafe name';
    if (isProtected(path)) return 'is protected';
    if (lists.length === 0 || !lists.every((allows) => allows(path))) return "is outside the role's paths";
    if (contract.submodules.some((submodule) => overlaps(submodule, path))) return 'would replace a submodule';
    if (after && (after.kind === 'link' || before?.kind === 'link')) return 'is a symbolic link';
    if (after?.kind === 'other') return 'is not a plain file';
    const changesMode = after && (after.kind === 'executable') !== (before?.kind === 'executable');
    return changesMode && !contract.executables ? 'changes its executable bit' : undefined;
  };
}

export interface Sorted {
  allowed: PathChange[];
  /** Those of the other changes that a patch can hold. */
  refused: PathChange[];
  violations: string[];
}

function fitsInPatch({ path, after }: PathChange): boolean {
  return (
    !UNSAFE_NAME.test(path) && !/(^|\/)\.git(\/|$)/i.test(path) && after?.kind !== 'link' && after?.kind !== 'other'
  );
}

/** Sorts changes by a role's contract. Whatever it does not allow is a violation, and too large a change is one whole. */
export function applyContract(changes: PathChange[], contract: Contract): Sorted {
  const problemOf = judgeBy(contract);
  const broken = changes.filter((change) => problemOf(change));
  const violations = broken.map((change) => `${JSON.stringify(change.path)} ${problemOf(change)}`);
  const bytes = changes.reduce((sum, { after }) => sum + (after?.size ?? 0), 0);
  if (changes.length > contract.maxFiles)
    violations.unshift(`${changes.length} files changed, over ${contract.maxFiles}`);
  if (bytes > MAX_CHANGE_BYTES) violations.unshift('the changed files hold more than 8 MiB');
  if (violations.length > broken.length) return { allowed: [], refused: [], violations };
  // A file that takes the place of a directory, or the reverse, would remove what has to stay.
  const allowed = changes.filter(({ path }) => !broken.some((change) => overlaps(change.path, path)));
  return { allowed, refused: broken.filter(fitsInPatch), violations };
}

/** Paths whose content is gone: removed or emptied, and not moved unchanged to another path. */
export function deletions(changes: PathChange[]): string[] {
  const kept = new Set(changes.map(({ after }) => after?.hash));
  const lost = changes.filter(({ before, after }) => before && !after?.size && !kept.has(before.hash));
  return lost.map(({ path }) => path);
}
