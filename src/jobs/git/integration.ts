import { mkdir, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Inventory, PathChange } from './inventory.ts';
import { createPrivateRepository } from './private.ts';
import { Remote } from './remote.ts';
import { type GitOptions, git, records } from './run.ts';
import { notFetched, type Source } from './source.ts';

const KINDS: Record<string, 'file' | 'executable' | 'link'> = { 100644: 'file', 100755: 'executable', 120000: 'link' };
const DIFF = ['diff-tree', '-r', '--no-ext-diff', '--no-textconv'];

/**
 * A private repository in which a job's change is put together. It borrows the user's objects and nothing else: no
 * configuration, hook or ref. It is never mounted in a sandbox.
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
    const repository = await createPrivateRepository(directory, source, signal);
    await writeFile(join(repository, 'objects/info/alternates'), `${source.objects}\n`);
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

  async read(tree: string, path: string): Promise<string> {
    return (await this.#git(['cat-file', 'blob', `${tree}:${path}`])).toString();
  }

  /** The tree that results from taking changes to plain files out of a checkout. */
  async accept(tree: string, checkout: string, changes: PathChange[]): Promise<string> {
    for (const { path, after } of changes) {
      if (after) await this.#git(['hash-object', '-w', '--no-filters', '--', join(checkout, path)]);
    }
    return this.withChanges(tree, changes);
  }

  /** The tree that results from changes whose content is already in the repository. */
  async withChanges(tree: string, changes: PathChange[]): Promise<string> {
    const entries = changes.map(({ path, before, after }) => {
      const mode = Object.keys(KINDS).find((mode) => KINDS[mode] === after?.kind) ?? '0';
      return `${mode} ${(after ?? before)?.hash}\t${path}\0`;
    });
    await this.#git(['read-tree', tree]);
    await this.#git(['update-index', '-z', '--index-info'], { input: entries.join('') });
    return this.#line(['write-tree']);
  }

  /** All that differs from the base, or from another tree, as `git apply` takes it. */
  patch(tree: string, from = this.base): Promise<Buffer> {
    return this.#git([...DIFF, '--patch', '--binary', '--full-index', from, tree]);
  }

  /** The lines that were added and removed in one file, each with its `+` or `-`. */
  async changedLines(from: string, tree: string): Promise<string[]> {
    const lines = (await this.#line([...DIFF, '--patch', '--text', '--unified=0', from, tree])).split('\n');
    return lines.slice(lines.findIndex((line) => line.startsWith('@@'))).filter((line) => /^[+-]/.test(line));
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

  remote(url: string): Remote {
    return new Remote(url, { cwd: this.#directory, signal: this.#signal });
  }
}
