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
  /** New paths that the repository's own rules ignore. */
  ignored: ReadonlySet<string>;
  /** A file at, in or above one of these would take its place in the tree. */
  submodules: string[];
}

function overlaps(a: string, b: string): boolean {
  return `${a}/`.startsWith(`${b}/`) || `${b}/`.startsWith(`${a}/`);
}

/** Every way in which changes break a role's contract. Whatever the contract does not allow is a violation. */
export function violations(changes: PathChange[], contract: Contract): string[] {
  const lists = contract.write.map((globs) => matcher(globs));
  const isProtected = matcher([...ALWAYS_PROTECTED, ...contract.protect], { nocase: true });
  const problemOf = ({ path, before, after }: PathChange): string | undefined => {
    if (UNSAFE_NAME.test(path)) return 'has an unsafe name';
    if (isProtected(path)) return 'is protected';
    if (lists.length === 0 || !lists.every((allows) => allows(path))) return "is outside the role's paths";
    if (contract.ignored.has(path)) return 'is ignored by Git and not declared ephemeral';
    if (contract.submodules.some((submodule) => overlaps(submodule, path))) return 'would replace a submodule';
    if (after && (after.kind === 'link' || before?.kind === 'link')) return 'is a symbolic link';
    if (after?.kind === 'other') return 'is not a plain file';
    const changesMode = after && (after.kind === 'executable') !== (before?.kind === 'executable');
    return changesMode && !contract.executables ? 'changes its executable bit' : undefined;
  };
  const found = changes.flatMap((change) => {
    const problem = problemOf(change);
    return problem ? [`${JSON.stringify(change.path)} ${problem}`] : [];
  });
  if (changes.length > contract.maxFiles) found.push(`${changes.length} files changed, over ${contract.maxFiles}`);
  const bytes = changes.reduce((sum, { after }) => sum + (after?.size ?? 0), 0);
  if (bytes > MAX_CHANGE_BYTES) found.push('the changed files hold more than 8 MiB');
  return found;
}

/** Paths whose content is gone: removed or emptied, and not moved unchanged to another path. */
export function deletions(changes: PathChange[]): string[] {
  const kept = new Set(changes.map(({ after }) => after?.hash));
  const lost = changes.filter(({ before, after }) => before && !after?.size && !kept.has(before.hash));
  return lost.map(({ path }) => path);
}
