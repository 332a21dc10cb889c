import {
  chmodSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  opendirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmdirSync,
  rmSync,
  type Stats,
  symlinkSync,
} from 'node:fs';
import { randomUUID } from 'node:crypto';
import { dirname, join, resolve, sep } from 'node:path';
import { couldPoseAsRepository, gitPart, listsSameFiles } from './git.ts';
import { entryAt } from './paths.ts';

/** Files and folders that one command may write or remove. */
export const MAX_CHANGES = 20_000;
const MAX_COMPARED_BYTES = 64 * 2 ** 20;
const PERMISSIONS = 0o777;
/** Folders that programs rewrite at each run, and that lack a `CACHEDIR.TAG` to say so. */
const CACHES = ['/node_modules/.cache', '/node_modules/.vite', '/__pycache__'];

/** Who decides on a command's changes. All paths are real. */
export interface WriteRules {
  /** Whether this file or folder may be made, changed or removed. */
  mayChange(path: string): boolean;
  /** Whether commits, branches and the index of the repository in this folder may change. */
  mayChangeHistory(repository: string): boolean;
  /** Whether a new link may point here. */
  mayLinkTo(path: string): boolean;
  /** Makes a change, keeping what it needs to undo it. */
  apply(path: string, change: () => void): void;
}

export interface Review {
  written: { path: string; isNew: boolean }[];
  /** Changes that the rules do not allow. */
  refused: string[];
  /** Changes that were allowed, but could not be made. */
  failed: { path: string; why: string }[];
}

/** One root of a command that has ended. */
export interface Layer {
  root: string;
  /** What the command wrote, as overlayfs keeps it. */
  upper: string;
  /** The root as the command left it. Missing if the command was killed. */
  merged: string | undefined;
  startedMs: number;
}

function isSame(source: string, made: Stats, path: string, old: Stats): boolean {
  if (made.isSymbolicLink()) return old.isSymbolicLink() && readlinkSync(source) === readlinkSync(path);
  if (!old.isFile() || made.size !== old.size || made.mode !== old.mode) return false;
  if (made.size > MAX_COMPARED_BYTES) return false;
  const [after, before] = [readFileSync(source), readFileSync(path)];
  return after.equals(before) || (path.endsWith('/.git/index') && listsSameFiles(before, after));
}

/** Replaces the name and never writes to the old file, so neither a link nor another name of it is affected. */
function moveIn(source: string, made: Stats, path: string): void {
  // The owner has to be able to read it, and so has the journal.
  if (made.isFile()) chmodSync(source, (made.mode & PERMISSIONS) | 0o400);
  if (made.dev === entryAt(dirname(path))?.dev && made.nlink === 1) {
    try {
      return renameSync(source, path);
    } catch (error) {
      // Two mounts of one disk.
      if ((error as NodeJS.ErrnoException).code !== 'EXDEV') throw error;
    }
  }
  const copy = join(dirname(path), `.clawproof-${randomUUID()}`);
  if (made.isSymbolicLink()) symlinkSync(readlinkSync(source), copy);
  else copyFileSync(source, copy);
  renameSync(copy, path);
}

/** Carries the allowed part of one layer over to the real folder. It descends only into real folders, never a link. */
class Reviewer {
  readonly #layer: Layer;
  readonly #rules: WriteRules;
  readonly #review: Review;
  readonly #newRepositories = new Set<string>();
  #changes = 0;

  constructor(layer: Layer, rules: WriteRules, review: Review) {
    this.#layer = layer;
    this.#rules = rules;
    this.#review = review;
  }

  /** `isCache`: a change that is dropped here is not worth a word. */
  folder(inner: string, isCache: boolean): void {
    const [upper, real] = [join(this.#layer.upper, inner), join(this.#layer.root, inner)];
    chmodSync(upper, 0o700);
    const names = readdirSync(upper);
    isCache ||= CACHES.some((name) => real.endsWith(name)) || existsSync(join(real, 'CACHEDIR.TAG'));
    if (this.#wasReplaced(inner, new Set(names))) {
      for (const name of readdirSync(real).filter((old) => !names.includes(old)))
        this.#trying(join(real, name), () => this.#remove(join(real, name), isCache));
    }
    for (const name of names) this.#trying(join(real, name), () => this.#entry(join(inner, name), isCache));
  }

  #trying(path: string, step: () => unknown): void {
    try {
      step();
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      this.#review.failed.push({ path, why: code ?? message });
    }
  }

  /** A folder that was removed and made again is marked only by an attribute that Node cannot read. */
  #wasReplaced(inner: string, written: Set<string>): boolean {
    if (this.#layer.merged === undefined || inner === '') return false;
    using listing = opendirSync(join(this.#layer.merged, inner));
    for (let entry = listing.readSync(); entry; entry = listing.readSync()) if (!written.has(entry.name)) return false;
    return true;
  }

  #entry(inner: string, isCache: boolean): void {
    const [source, path] = [join(this.#layer.upper, inner), join(this.#layer.root, inner)];
    const made = entryAt(source);
    if (!made) throw new Error('its name is not UTF-8');
    const old = entryAt(path);
    // Overlayfs records a removal as a device.
    if (made.isCharacterDevice()) return void this.#remove(path, isCache);
    if (!made.isDirectory() && !made.isFile() && !made.isSymbolicLink()) return;
    if (old && old.isDirectory() !== made.isDirectory() && !this.#remove(path, isCache)) return;
    if (!made.isDirectory()) return this.#file(source, made, path, isCache);
    if (!old?.isDirectory()) {
      // A repository may be made wherever a new ordinary file may.
      if (path.endsWith('/.git') && this.#rules.mayChange(join(dirname(path), randomUUID())))
        this.#newRepositories.add(dirname(path));
      if (!this.#change(path, isCache, () => mkdirSync(path, { mode: (made.mode & PERMISSIONS) | 0o700 }))) return;
    }
    this.folder(inner, isCache);
  }

  #file(source: string, made: Stats, path: string, isCache: boolean): void {
    const old = entryAt(path);
    if (old && isSame(source, made, path, old)) return;
    if (couldPoseAsRepository(path) || (made.isSymbolicLink() && !this.#mayLink(path, readlinkSync(source))))
      this.#review.refused.push(path);
    else this.#change(path, isCache, () => moveIn(source, made, path));
  }

  #mayLink(path: string, target: string): boolean {
    const parts = target.split(sep).filter((part) => part !== '.');
    // After a name that is itself a link, ".." does not lead where the text says.
    const turnsBack = parts.some((part, index) => part === '..' && index > 0 && parts[index - 1] !== '..');
    return !turnsBack && !gitPart(path) && this.#rules.mayLinkTo(resolve(dirname(path), target));
  }

  /** Returns whether nothing is left at the path. */
  #remove(path: string, isCache: boolean): boolean {
    const old = entryAt(path);
    if (!old) return true;
    if (!old.isDirectory()) return this.#change(path, isCache, () => rmSync(path));
    const gone = readdirSync(path).map((name) => this.#remove(join(path, name), isCache));
    return gone.every(Boolean) && this.#change(path, isCache, () => rmdirSync(path));
  }

  #change(path: string, isCache: boolean, change: () => void): boolean {
    const git = gitPart(path);
    const isNewRepository = git !== undefined && this.#newRepositories.has(git.repository);
    if (isNewRepository && git.part === 'template') return false;
    const isAllowed = git
      ? git.part === 'history' && (isNewRepository || this.#rules.mayChangeHistory(git.repository))
      : this.#rules.mayChange(path);
    if (!isAllowed) {
      if (!isCache) this.#review.refused.push(git?.part === 'history' ? join(git.repository, '.git') : path);
      return false;
    }
    const old = entryAt(path);
    if (old && !old.isDirectory() && old.ctimeMs > this.#layer.startedMs)
      throw new Error('something else changed it while the command ran');
    if (++this.#changes > MAX_CHANGES) throw new Error(`one command may change ${MAX_CHANGES} files`);
    this.#rules.apply(path, () => {
      change();
      // At once, so that the file is marked whatever fails next.
      if ((!git || path.endsWith('/.git')) && entryAt(path)) this.#review.written.push({ path, isNew: !old });
    });
    return true;
  }
}

/** Makes those of a command's changes that the rules allow, and drops the others. */
export function reviewLayers(layers: readonly Layer[], rules: WriteRules): Review {
  const review: Review = { written: [], refused: [], failed: [] };
  for (const layer of layers) new Reviewer(layer, rules, review).folder('', false);
  return { ...review, refused: [...new Set(review.refused)] };
}
