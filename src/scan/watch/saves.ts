/** Notices when files are saved. It looks at each by its name, so a save by rename or through a link is seen too. */
import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const POLL_MS = 50;
/** An editor may empty or move a file before it writes it. A save counts once the files have rested this long. */
const REST_MS = 150;
const ABSENT = 'absent';

function stampOf(file: string): string {
  try {
    const { ino, size, mtimeNs, ctimeNs } = statSync(file, { bigint: true });
    return `${ino} ${size} ${mtimeNs} ${ctimeNs}`;
  } catch {
    return ABSENT;
  }
}

export class Saves {
  /** How each file was when its last save was taken. */
  readonly #stamps = new Map<string, string>();

  /** A file need not exist yet. One that is watched already keeps any save that has not been taken. */
  watch(files: Iterable<string>): void {
    for (const file of files) if (!this.#stamps.has(file)) this.#stamps.set(file, stampOf(file));
  }

  /** The files that have been written, made or removed since the last `take`. */
  pending(): string[] {
    return [...this.#stamps].flatMap(([file, stamp]) => (stampOf(file) === stamp ? [] : file));
  }

  /** Resolves as soon as a save is pending. */
  async untilPending(signal: AbortSignal): Promise<void> {
    while (this.pending().length === 0) await sleep(POLL_MS, undefined, { signal });
  }

  /** Waits for a save, and for the files to rest. Returns those that have changed. */
  async take(signal: AbortSignal): Promise<string[]> {
    const look = (): Map<string, string> => new Map([...this.#stamps.keys()].map((file) => [file, stampOf(file)]));
    for (;;) {
      await this.untilPending(signal);
      const seen = look();
      await sleep(REST_MS, undefined, { signal });
      if ([...look()].some(([file, stamp]) => seen.get(file) !== stamp)) continue;
      const changed = [...seen].filter(([file, stamp]) => this.#stamps.get(file) !== stamp);
      for (const [file, stamp] of changed) this.#stamps.set(file, stamp);
      if (changed.length > 0) return changed.map(([file]) => file);
    }
  }
}
