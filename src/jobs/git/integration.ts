import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { ClawproofError, messageOf } from '../../core/errors.ts';
import type { Inventory, PathChange } from './inventory.ts';
import { type GitOptions, git, records } from './run.ts';
import { notFetched, type Source } from './source.ts';

const KINDS: Record<string, 'file' | 'executable' | 'link'> = { 100644: 'file', 100755: 'executable', 120000: 'link' };
const DIFF = ['diff-tree', '-r', '--no-ext-diff', '--no-textconv'];

/**
 * A private repository in which a job's change is put together. It borrows the user's objects and nothing else: no
 * configuration, hook or ref. It is never mounted in a sandbox, and the checkouts made from it hold no `.git`.
 */
export class Integration {
  readonly #directory: string;
  readonly #source: Source;
  readonly #signal: AbortSignal;
  readonly base: string;

  private constructor(directory: string, source: Source, base: string, signal: AbortSignal) {
    this.#directory = directory;
    this.#source = source;
    this.#signal = signal;
    this.base = base;
  }

  static async create(directory: string, source: Source, base: string, signal: AbortSignal): Promise<Integration> {
    await mkdir(directory, { recursive: true });
    await git(['init', '--quiet', '--template=', `--object-format=${source.objectFormat}`], { cwd: directory, signal });
    await mkdir(join(directory, '.git/info'));
    // These outrank the repository's .gitattributes, so a checkout holds exactly the bytes that were committed.
    await writeFile(
      join(directory, '.git/info/attributes'),
      '* -text -filter -ident !eol !diff !working-tree-encoding -export-ignore -export-subst\n',
    );
    await writeFile(join(directory, '.git/objects/info/alternates'), `${source.objects}\n`);
    const shallow = await readFile(join(source.objects, '../shallow')).catch(() => undefined);
    if (shallow) await writeFile(join(directory, '.git/shallow'), shallow);
    const integration = new Integration(directory, source, base, signal);
    const files = await integration.inventory(base);
    const [absent] = [...files].find(([, { size }]) => Number.isNaN(size)) ?? [];
    if (absent !== undefined) throw notFetched(absent);
    const rules = [...files.keys()].filter((path) => basename(path) === '.gitignore');
    await integration.#git(['read-tree', base]);
    await integration.#git(['checkout-index', '-z', '--stdin'], { input: rules.map((path) => `${path}\0`).join('') });
    return integration;
  }

  get objectFormat(): string {
    return this.#source.objectFormat;
  }

  #git(args: string[], options: Partial<GitOptions> = {}): Promise<Buffer> {
    return git(args, { cwd: this.#directory, signal: this.#signal, ...options });
  }

  async #line(args: string[], options?: Partial<GitOptions>): Promise<string> {
    return (await this.#git(args, options)).toString().trim();
  }

  /** A submodule is left out, as its directory is left empty in a checkout. */
  async inventory(tree: string): Promise<Inventory> {
    const inventory: Inventory = new Map();
    for (const record of records(await this.#git(['ls-tree', '-r', '-z', '--long', tree]))) {
      const tab = record.indexOf('\t');
      const [mode = '', , hash = '', size] = record.slice(0, tab).split(/ +/);
      const kind = KINDS[mode];
      if (kind) inventory.set(record.slice(tab + 1), { kind, hash, size: Number(size) });
    }
    return inventory;
  }

  async submodules(): Promise<string[]> {
    const entries = records(await this.#git(['ls-tree', '-r', '-d', '-z', this.base]));
    return entries.filter((entry) => entry.startsWith('160000 ')).map((entry) => entry.slice(entry.indexOf('\t') + 1));
  }

  async checkout(tree: string, directory: string): Promise<void> {
    await mkdir(directory, { recursive: true });
    await this.#git(['read-tree', tree]);
    await this.#git(['checkout-index', '--all', `--prefix=${directory}/`]);
  }

  /** Which paths the base commit's own rules ignore. */
  async ignored(paths: string[]): Promise<Set<string>> {
    const input = paths.map((path) => `./${path}\0`).join('');
    const matches = await this.#git(['check-ignore', '--no-index', '-z', '--stdin'], { input, accept: [1] });
    return new Set(records(matches).map((path) => path.slice(2)));
  }

  /** The tree that results from taking changes to plain files out of a checkout. */
  async accept(tree: string, checkout: string, changes: PathChange[]): Promise<string> {
    let input = '';
    for (const { path, before, after } of changes) {
      if (after) await this.#git(['hash-object', '-w', '--no-filters', '--', join(checkout, path)]);
      const mode = !after ? '0' : after.kind === 'executable' ? '100755' : '100644';
      input += `${mode} ${(after ?? before)?.hash}\t${path}\0`;
    }
    await this.#git(['read-tree', tree]);
    await this.#git(['update-index', '-z', '--index-info'], { input });
    return this.#line(['write-tree']);
  }

  /** All that differs from the base, as `git apply` takes it. */
  patch(tree: string): Promise<Buffer> {
    return this.#git([...DIFF, '--patch', '--binary', '--full-index', this.base, tree]);
  }

  /** A tree's new lines and their context, as its files have them. A patch marks each line, and packs binary files. */
  async additions(tree: string): Promise<string> {
    const diff = await this.#git([...DIFF, '--patch', '--text', '--irreversible-delete', this.base, tree]);
    const lines = diff.toString().split('\n');
    return lines.flatMap((line) => (/^[+ ]/.test(line) ? line.slice(1) : [])).join('\n');
  }

  /** A commit's files as a tar archive. The same commit gives the same bytes. */
  archive(commit: string): Promise<Buffer> {
    return this.#git(['archive', '--format=tar', commit]);
  }

  /** The tree that a patch from `patch` makes of the base. */
  async apply(patch: Buffer): Promise<string> {
    await this.#git(['read-tree', this.base]);
    if (patch.length > 0) await this.#git(['apply', '--cached', '--whitespace=nowarn'], { input: patch });
    return this.#line(['write-tree']);
  }

  /** One commit on the base. The same arguments give the same commit, on any worker. */
  commit(tree: string, message: string, at: number): Promise<string> {
    const identity = { NAME: 'Clawproof', EMAIL: 'jobs@clawproof.invalid', DATE: `@${Math.floor(at / 1000)} +0000` };
    const env = Object.entries(identity).flatMap(([key, value]) =>
      ['AUTHOR', 'COMMITTER'].map((who): [string, string] => [`GIT_${who}_${key}`, value]),
    );
    return this.#line(['commit-tree', '-p', this.base, tree], { input: message, env: Object.fromEntries(env) });
  }

  /** Git cannot hold `clawproof/ID` beside a branch named `clawproof`. */
  async branchFor(job: string): Promise<string> {
    return (await this.#source.hasBranch('clawproof')) ? `clawproof-${job}` : `clawproof/${job}`;
  }

  /** Adds a commit's objects and a new branch to the user's repository. */
  async publish(commit: string, branch: string): Promise<void> {
    const pack = await this.#git(['pack-objects', '--quiet', '--revs', '--stdout'], {
      input: `${commit}\n^${this.base}\n`,
    });
    await this.#git(['unpack-objects', '-q'], { input: pack, env: { GIT_OBJECT_DIRECTORY: this.#source.objects } });
    await this.#source.createBranch(branch, commit);
  }

  /** The commit that a remote has at a ref, or the empty string. */
  async remoteTip(remote: string, ref: string): Promise<string> {
    const lines = (await this.#line(['ls-remote', '--', remote, ref], { asUser: true })).split('\n');
    return lines.map((line) => line.split('\t')).find(([, name]) => name === ref)?.[0] ?? '';
  }

  /** Sets a remote's ref only if it is at `from`, or does not exist where `from` is empty. */
  async push({ remote, ref, from, commit }: Record<'remote' | 'ref' | 'from' | 'commit', string>): Promise<void> {
    const args = [
      'push',
      '--quiet',
      '--no-verify',
      `--force-with-lease=${ref}:${from}`,
      '--',
      remote,
      `${commit}:${ref}`,
    ];
    await this.#git(args, { asUser: true }).catch((cause: unknown) => {
      if (!from || !messageOf(cause).includes('(stale info)')) throw cause;
      throw new ClawproofError('target', `the remote's ${ref} is not at the job's base, ${from.slice(0, 12)}`, {
        hint: "Push the base and resume the job, or, if the remote has moved on, merge the job's branch yourself.",
        cause,
      });
    });
  }
}
