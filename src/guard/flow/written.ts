import type { Disk } from '../tools/disk.ts';
import type { MarkedFiles } from './context.ts';

/** A host's set may offer quicker ways than one path at a time. */
export interface MarkedStore extends MarkedFiles {
  has?(path: string): boolean;
  addAll?(paths: readonly string[]): void;
}

const MAX_MADE = 20_000;
const MAX_TEXTS = 16;
const MAX_TEXT = 64 * 1024;

/** What one conversation has written. Paths are real ones. */
export class Written {
  readonly made: Set<string>;
  readonly marked: MarkedStore;
  /** The latest texts that the guard saw being written whole. */
  readonly #texts = new Map<string, string>();

  constructor(made: readonly string[] | undefined, marked: MarkedStore | undefined) {
    this.made = new Set(made);
    this.marked = marked ?? new Set();
  }

  /** Past 20,000 new files, the oldest count as files that were there. */
  add(path: string, change: { isNew: boolean; marks: boolean; text?: string | undefined }): void {
    if (change.isNew) this.made.add(path);
    if (this.made.size > MAX_MADE) this.made.delete(this.made.values().next().value!);
    if (change.marks) this.marked.add(path);
    this.#texts.delete(path);
    if (change.text !== undefined && change.text.length <= MAX_TEXT) this.#texts.set(path, change.text);
    if (this.#texts.size > MAX_TEXTS) this.#texts.delete(this.#texts.keys().next().value!);
  }

  /** A build can write thousands of files, which a stored set takes at once. */
  addMarked(files: readonly { path: string; isNew: boolean }[]): void {
    for (const { path, isNew } of files) this.add(path, { isNew, marks: !this.marked.addAll });
    this.marked.addAll?.(files.map(({ path }) => path));
  }

  isMarked(path: string): boolean {
    return this.marked.has?.(path) ?? Iterator.from(this.marked.keys()).some((marked) => marked === path);
  }

  knownText(path: string, disk: Disk | undefined): string | undefined {
    const text = this.#texts.get(path);
    return text !== undefined && disk?.text(path)?.trimEnd() === text.trimEnd() ? text : undefined;
  }
}
