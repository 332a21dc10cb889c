import { dirname } from 'node:path';
import { ClawproofError, messageOf } from '../../core/errors.ts';
import { git, gitText, records } from './run.ts';

const MAX_FILE_BYTES = 1024 * 1024;

/** The user's repository. Only plumbing runs in it, and none that reads its index or its working tree. */
export interface Source {
  objects: string;
  objectFormat: string;
  /** The commit at the tip of a branch, or at HEAD. */
  resolve(branch: string | undefined): Promise<string>;
  readFile(commit: string, path: string): Promise<string | undefined>;
  /** The last commit that both have, or the empty string. */
  mergeBase(a: string, b: string): Promise<string>;
  /** `object` is what the ref names, which for an annotated tag is not the commit. */
  tags(): Promise<{ ref: string; object: string; commit: string }[]>;
  /** Whether there is a branch of this name, here or on a remote that was fetched from. */
  hasBranch(name: string): Promise<boolean>;
  /** Never moves a branch. Does nothing if it is already at the commit. */
  createBranch(branch: string, commit: string): Promise<void>;
}

/** Git would fetch it on demand, over a transport that the repository configures, so a job does not let it. */
export function notFetched(path: string): ClawproofError {
  return new ClawproofError('config', `the repository is a partial clone that has not fetched ${path}`, {
    hint: 'Check the whole branch out once, with `git sparse-checkout disable` if the checkout is sparse.',
  });
}

export async function openSource(cwd: string): Promise<Source> {
  const options = { cwd, env: { GIT_CEILING_DIRECTORIES: dirname(cwd) } };
  const layout = [
    'rev-parse',
    '--show-object-format',
    '--path-format=absolute',
    '--git-path',
    'objects',
    '--show-prefix',
  ];
  const answer = await gitText(layout, options).catch((cause: unknown) => {
    if (cause instanceof ClawproofError && cause.code === 'setup') throw cause;
    if (/dubious ownership|unsafe repository/.test(messageOf(cause))) {
      const hint = "Run Clawproof as that user, or name a clone of your own. Git's safe.directory is not read.";
      throw new ClawproofError('config', `${cwd} belongs to another user`, { hint, cause });
    }
    throw new ClawproofError('config', `${cwd} is not the top of a Git repository (${messageOf(cause)})`, { cause });
  });
  const [objectFormat = '', objects = '', prefix] = answer.split('\n');
  // The ceiling is a list, and so cannot name a directory that has a colon in its path.
  if (prefix) throw new ClawproofError('config', `${cwd} is not the top of a Git repository`);
  const find = (ref: string): Promise<string> =>
    gitText(['rev-parse', '--verify', '--quiet', `${ref}^{commit}`], { ...options, accept: [1] });
  return {
    objects,
    objectFormat,
    async resolve(branch) {
      const commit = await find(branch === undefined ? 'HEAD' : `refs/heads/${branch}`);
      if (commit) return commit;
      throw new ClawproofError('config', `${cwd} has no ${branch === undefined ? 'commit yet' : `branch "${branch}"`}`);
    },
    async readFile(commit, path) {
      const [entry] = records(await git(['ls-tree', '-z', '--long', commit, '--', path], options));
      if (entry === undefined) return undefined;
      const [mode, , hash = '', size] = entry.split(/\s+/);
      if (size === 'BAD') throw notFetched(path);
      if (!mode?.startsWith('100') || !(Number(size) <= MAX_FILE_BYTES)) {
        throw new ClawproofError('config', `${path} in ${cwd} is not a plain file of at most 1 MiB`);
      }
      return new TextDecoder().decode(await git(['cat-file', 'blob', hash], options));
    },
    mergeBase: (a, b) => gitText(['merge-base', a, b], { ...options, accept: [1] }),
    async tags() {
      const lines = await gitText(
        ['for-each-ref', '--format=%(refname) %(objectname) %(*objectname)', 'refs/tags'],
        options,
      );
      return lines
        .split('\n')
        .filter(Boolean)
        .map((line) => line.split(' '))
        .map(([ref = '', object = '', peeled]) => ({ ref, object, commit: peeled || object }));
    },
    async hasBranch(name) {
      // Some file systems ignore case, and a pattern also matches all that lies under it.
      const query = ['for-each-ref', '--ignore-case', '--format=%(refname)'];
      const refs = await gitText([...query, `refs/heads/${name}`, `refs/remotes/*/${name}`], options);
      return refs.split('\n').some((ref) => ref.toLowerCase().endsWith(`/${name}`));
    },
    async createBranch(branch, commit) {
      const ref = `refs/heads/${branch}`;
      if ((await find(ref)) === commit) return;
      // Recent versions of Git also take hooks from the configuration, whatever core.hooksPath says.
      const named = ['config', '-z', '--name-only', '--get-regexp', '^hook\\..*\\.(command|event)$'];
      const hooks = records(await git(named, { ...options, accept: [1] }));
      const env: Record<string, string> = { ...options.env, GIT_CONFIG_COUNT: String(hooks.length) };
      for (const [index, key] of hooks.entries()) {
        env[`GIT_CONFIG_KEY_${index}`] = key.replace(/\w+$/, 'enabled');
        env[`GIT_CONFIG_VALUE_${index}`] = 'false';
      }
      await git(['update-ref', '--no-deref', ref, commit, ''], { cwd, env });
    },
  };
}
