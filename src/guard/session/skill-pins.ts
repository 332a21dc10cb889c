/** A skill is known by the content of its folder, so a pin holds wherever the folder is mounted or moved. */
import { createHash } from 'node:crypto';
import { type Dirent, existsSync, lstatSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';

export const SKILL_FILE = 'SKILL.md';
/** OpenClaw looks this many folders deep for skills. */
const MAX_DEPTH = 6;
const MAX_FILES = 5000;
const MAX_BYTES = 64 * 2 ** 20;
/** Version control and file managers change these by themselves. */
const isContent = (path: string): boolean => path.split('/').every((name) => name !== '.git' && name !== '.DS_Store');

/** A skill as the owner was shown it at installation. */
export interface SkillPin {
  name: string;
  digest: string;
  /** The hosts that its examples contact. */
  hosts: string[];
  /** The programs that it says it needs. */
  programs: string[];
}

/** The folders that hold a skill, at or below `folder`. Links are followed, as a skill may be linked in. */
export function skillsUnder(folder: string, seen = new Set<string>(), depth = MAX_DEPTH): string[] {
  let [real, entries]: [string, Dirent[]] = ['', []];
  try {
    real = realpathSync(folder);
    if (!seen.has(real)) entries = readdirSync(real, { withFileTypes: true });
  } catch {
    // It is missing, unreadable or no folder, so OpenClaw finds no skill there either.
    return [];
  }
  seen.add(real);
  if (entries.some(({ name }) => name === SKILL_FILE)) return [real];
  return entries
    .filter((entry) => depth > 0 && !entry.isFile() && !entry.name.startsWith('.') && entry.name !== 'node_modules')
    .flatMap(({ name }) => skillsUnder(join(real, name), seen, depth - 1));
}

/** Files by their path in the folder. A link to a folder is left out, so nothing behind it is pinned. */
function* filesIn(folder: string, inner = ''): Generator<string> {
  for (const name of readdirSync(join(folder, inner)).sort()) {
    const path = join(inner, name);
    if (!isContent(path)) continue;
    if (lstatSync(join(folder, path)).isDirectory()) yield* filesIn(folder, path);
    else if (statSync(join(folder, path), { throwIfNoEntry: false })?.isFile()) yield path;
  }
}

/** Digests skills' folders. It reads a folder's files again only when one of them has been touched. */
export class SkillDigests {
  readonly #known = new Map<string, { stamp: string; digest: string }>();

  /** Undefined for a folder that cannot be read, or holds more than 5,000 files or 64 MiB. */
  of(folder: string): string | undefined {
    try {
      return this.#digest(folder);
    } catch {
      return undefined;
    }
  }

  #digest(folder: string): string | undefined {
    const paths = filesIn(folder)
      .take(MAX_FILES + 1)
      .toArray();
    const stats = paths.map((path) => statSync(join(folder, path)));
    if (paths.length > MAX_FILES || stats.reduce((sum, { size }) => sum + size, 0) > MAX_BYTES) return undefined;
    const stamp = JSON.stringify([paths, stats.map(({ ino, size, ctimeMs }) => [ino, size, ctimeMs])]);
    const known = this.#known.get(folder);
    if (known?.stamp === stamp) return known.digest;
    const contents = paths.map((path) => [path, sha256(readFileSync(join(folder, path)))]);
    const digest = sha256(JSON.stringify(contents));
    this.#known.set(folder, { stamp, digest });
    return digest;
  }
}

function sha256(content: string | Buffer): string {
  return createHash('sha256').update(content).digest('hex');
}

/** The skills that were pinned, held against what is on disk at the time of asking. */
export class PinnedSkills {
  readonly #pins: Map<string, SkillPin>;
  readonly #digests = new SkillDigests();

  constructor(pins: readonly SkillPin[]) {
    this.#pins = new Map(pins.map((pin) => [pin.digest, pin]));
  }

  /** Undefined if the skill in this folder is new, or has changed. */
  pinOf(folder: string): SkillPin | undefined {
    return this.#pins.get(this.#digests.of(folder) ?? '');
  }

  /** Whether a file, by its real path, is part of a skill that is pinned and unchanged. */
  holds(file: string): boolean {
    for (let folder = dirname(file); folder !== dirname(folder); folder = dirname(folder)) {
      const isSkill = existsSync(join(folder, SKILL_FILE));
      if (isSkill && this.pinOf(folder)) return isContent(relative(folder, file));
    }
    return false;
  }
}
