import { messageOf, ClawproofError } from '../../core/errors.ts';
import { LastingFault } from '../resumable.ts';
import { type GitOptions, gitText } from './run.ts';

/** The project's remote, as a job's private repository sees it. It is reached with the user's own credentials. */
export class Remote {
  readonly #url: string;
  readonly #options: GitOptions;

  constructor(url: string, options: GitOptions) {
    this.#url = url;
    this.#options = options;
  }

  async #lines(args: string[], options: Partial<GitOptions> = {}): Promise<string[]> {
    return (await gitText(args, { ...this.#options, ...options })).split('\n').filter(Boolean);
  }

  /** The commit of each branch, by its ref. */
  async branches(): Promise<Map<string, string>> {
    const lines = await this.#lines(['ls-remote', '--heads', '--', this.#url], { asUser: true });
    return new Map(lines.map((line) => line.split('\t').reverse() as [string, string]));
  }

  /** False also where `ancestor` is a commit that is not here. */
  async leadsTo(ancestor: string, commit: string): Promise<boolean> {
    const [shared] = await this.#lines(['merge-base', ancestor, commit], { accept: [1, 128] });
    return shared === ancestor;
  }

  /** The commits up to `base` that no branch of the remote has, newest first, each as its id and subject. */
  async lacks(base: string): Promise<string[]> {
    const input = [...(await this.branches()).values()].map((commit) => `^${commit}\n`).join('');
    const list = (): Promise<string[]> =>
      this.#lines(['rev-list', '--oneline', '--abbrev=12', '--ignore-missing', base, '--stdin'], { input });
    const commits = await list();
    if (commits.length === 0 || input === '') return commits;
    // A branch that has moved on since the owner's last fetch may hold them.
    const fetch = ['fetch', '--quiet', '--no-tags', '--no-recurse-submodules', '--', this.#url];
    await this.#lines([...fetch, '+refs/heads/*:refs/remote/*'], { asUser: true });
    return list();
  }

  /** Sets a ref only if it is at `from`, or does not exist where `from` is empty. */
  async push({ ref, from, commit }: Record<'ref' | 'from' | 'commit', string>): Promise<void> {
    const args = ['push', '--quiet', '--no-verify', `--force-with-lease=${ref}:${from}`, '--', this.#url];
    await this.#lines([...args, `${commit}:${ref}`], { asUser: true }).catch(async (cause: unknown) => {
      if (!from || !messageOf(cause).includes('(stale info)')) throw cause;
      const message = `the remote's ${ref} is not at the job's base, ${from.slice(0, 12)}`;
      const tip = (await this.branches()).get(ref);
      throw tip === undefined || (await this.leadsTo(tip, from))
        ? new ClawproofError('target', message, { hint: 'Push the base, and resume the job.', cause })
        : new LastingFault('target', message, {
            hint: "The remote has moved on. Merge the job's branch yourself.",
            cause,
          });
    });
  }
}
