import { basename, dirname, join, resolve, sep } from 'node:path';
import type { Disk } from './disk.ts';

/** A workspace that is only a list of names. Whatever lies outside it is taken to be there already. */
export class ImaginedDisk implements Disk {
  readonly #workspace: string;
  readonly #files = new Map<string, string | undefined>();
  readonly #folders = new Map<string, Set<string>>();

  constructor(workspace: string) {
    this.#workspace = resolve(workspace);
    this.#addFolder(this.#workspace);
  }

  /** `path` is absolute, or starts at the workspace. `text` is left out where it is not known. */
  put(path: string, text?: string): void {
    const file = resolve(this.#workspace, path);
    this.#files.set(file, text);
    this.#addFolder(dirname(file)).add(basename(file));
  }

  // These are properties, since a caller may copy them into an object of its own.
  entry: Disk['entry'] = (path) => {
    if (this.#folders.has(path)) return { kind: 'folder', names: 1 };
    const isUnseen = !path.startsWith(join(this.#workspace, sep)) && basename(path) !== '.git';
    return isUnseen || this.#files.has(path) ? { kind: 'file', names: 1 } : undefined;
  };
  target: Disk['target'] = (path) => path;
  text: Disk['text'] = (path) => this.#files.get(path);
  list: Disk['list'] = (path) => [...(this.#folders.get(path) ?? [])];

  #addFolder(path: string): Set<string> {
    const names = this.#folders.get(path) ?? new Set();
    if (!this.#folders.has(path) && path !== dirname(path)) this.#addFolder(dirname(path)).add(basename(path));
    this.#folders.set(path, names);
    return names;
  }
}
