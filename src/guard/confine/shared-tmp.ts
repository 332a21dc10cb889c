import { chmodSync, copyFileSync, renameSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { entryAt } from './paths.ts';

const NAME_IN_TMP = /(?<![\w.])\/tmp\/([\p{L}\p{N}_][\p{L}\p{N}_.+@-]{0,200})/gu;
const MAX_NAMES = 20;
const MAX_COPIED_BYTES = 256 * 2 ** 20;
/** A file's times come from a coarser clock than the process's. */
const CLOCK_SLACK_MS = 50;

/**
 * What one conversation has put into the machine's /tmp from outside the sandbox, with a file tool or a download.
 * Its confined commands have a /tmp of their own, and need these in it.
 */
export class SharedTmp {
  /** By name in /tmp: the time after which a change to it is taken for the conversation's. */
  readonly #since = new Map<string, number>();

  /** Call it with the paths or the command of a call that is about to run outside the sandbox. */
  expect(text: string): void {
    for (const [, name = ''] of text.matchAll(NAME_IN_TMP)) {
      const since = this.#since.get(name) ?? Date.now() - CLOCK_SLACK_MS;
      this.#since.delete(name);
      this.#since.set(name, since);
      if (this.#since.size > MAX_NAMES) this.#since.delete(this.#since.keys().next().value!);
    }
  }

  /** The folders, which a command gets in the way that it gets the workspace. */
  get folders(): string[] {
    return this.#written().flatMap(({ name, entry }) => (entry.isDirectory() ? join('/tmp', name) : []));
  }

  /** Copies each file once for each change. It goes by way of `staging`, since a command may have left links in `tmp`. */
  copyFiles(tmp: string, staging: string): void {
    for (const { name, entry } of this.#written()) {
      if (!entry.isFile() || entry.size > MAX_COPIED_BYTES) continue;
      const copy = join(staging, 'shared');
      try {
        copyFileSync(join('/tmp', name), copy);
        chmodSync(copy, (entry.mode & 0o777) | 0o600);
        renameSync(copy, join(tmp, name));
        this.#since.set(name, entry.ctimeMs);
      } catch {
        // The command runs without it, and says what it cannot find.
      }
    }
  }

  #written(): { name: string; entry: Stats }[] {
    return [...this.#since].flatMap(([name, since]) => {
      const entry = entryAt(join('/tmp', name));
      return entry && entry.uid === process.getuid?.() && entry.ctimeMs > since ? { name, entry } : [];
    });
  }
}
