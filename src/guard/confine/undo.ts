import { createHash, randomUUID } from 'node:crypto';
import {
  appendFileSync,
  chmodSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf } from '../../core/errors.ts';
import { parseJson, valueAt } from '../../core/json.ts';
import { gitPart } from './git.ts';
import { entryAt } from './paths.ts';

const MB = 2 ** 20;
/** The old bytes that are kept of one file and of one turn, and the turns that are kept. */
export const UNDO_LIMITS = { fileBytes: 20 * MB, turnBytes: 100 * MB, turns: 100, totalBytes: 500 * MB };
const JOURNAL = 'journal.jsonl';
const ABSENT = 'absent';

/** A line of a turn's journal. `before` and `after` are fingerprints; `copy` names the file with the old bytes. */
interface Line {
  format: 1;
  path: string;
  before?: string;
  copy?: string | undefined;
  mode?: number | undefined;
  after?: string;
}

/** Equal for equal content. */
function fingerprintOf(path: string): string {
  const entry = entryAt(path);
  if (!entry) return ABSENT;
  if (entry.isDirectory()) return 'folder';
  if (entry.isSymbolicLink()) return `link:${readlinkSync(path)}`;
  if (!entry.isFile() || entry.size > UNDO_LIMITS.fileBytes) return `other:${entry.size}:${entry.mtimeMs}`;
  return `file:${createHash('sha256').update(readFileSync(path)).digest('hex')}`;
}

function turnsIn(store: string): string[] {
  const ids = existsSync(store) ? readdirSync(store).filter((name) => /^\d+-/.test(name)) : [];
  return ids.sort((a, b) => Number.parseInt(b) - Number.parseInt(a));
}

/** Drops the oldest turns to leave room for one more, and returns that one's id: its number and the time. */
function nextTurn(store: string): string {
  const number = Number.parseInt(turnsIn(store)[0] ?? '0') + 1;
  let bytes = UNDO_LIMITS.turnBytes;
  turnsIn(store).forEach((id, index) => {
    const size = readFileSync(join(store, id, 'bytes'), { encoding: 'utf8', flag: 'a+' });
    bytes += size.split('\n').reduce((sum, line) => sum + Number(line), 0);
    if (index + 1 >= UNDO_LIMITS.turns || bytes > UNDO_LIMITS.totalBytes) rmSync(join(store, id), { recursive: true });
  });
  return `${number}-${new Date().toISOString().slice(0, 19).replaceAll(':', '')}Z`;
}

/** What one turn changed, with the old bytes. Nothing is stored until it changes something. Paths are real. */
export class Journal {
  readonly #store: string;
  readonly #kept = new Set<string>();
  #folder: string | undefined;
  #bytes = 0;

  constructor(store: string) {
    this.#store = store;
  }

  /** Call before a change. */
  keep(path: string): void {
    const entry = entryAt(path);
    // Later commits can come to depend on an object, so an undo must not remove one.
    if (this.#kept.has(path) || (!entry && gitPart(path))) return;
    const room = Math.min(UNDO_LIMITS.fileBytes, UNDO_LIMITS.turnBytes - this.#bytes);
    const copy = entry?.isFile() && entry.size <= room ? String(this.#kept.size) : undefined;
    if (entry && copy !== undefined) {
      copyFileSync(path, this.#at(copy));
      this.#bytes += entry.size;
      appendFileSync(this.#at('bytes'), `${entry.size}\n`);
    }
    this.#add({ path, before: fingerprintOf(path), copy, mode: entry && entry.mode & 0o777 });
    this.#kept.add(path);
  }

  /** Call after it, so that an undo can tell whether someone has changed the file since. */
  seal(path: string): void {
    if (this.#kept.has(path)) this.#add({ path, after: fingerprintOf(path) });
  }

  #add(line: Omit<Line, 'format'>): void {
    appendFileSync(this.#at(JOURNAL), `${JSON.stringify({ format: 1, ...line })}\n`, { mode: 0o600 });
  }

  #at(name: string): string {
    this.#folder ??= join(this.#store, nextTurn(this.#store));
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    return join(this.#folder, name);
  }
}

/** One file or folder that a turn changed. */
export interface Change extends Line {
  before: string;
  kind: 'made' | 'changed' | 'removed';
}

function changesOf(folder: string): Change[] {
  const merged = new Map<string, Line>();
  const text = existsSync(join(folder, JOURNAL)) ? readFileSync(join(folder, JOURNAL), 'utf8') : '';
  // A crash can cut the last line short.
  for (const line of text.split('\n').flatMap((one) => (parseJson(one) as Line | undefined) ?? [])) {
    if (valueAt(line, 'format') !== 1) throw new Error(`${folder} was written by another version of Clawproof`);
    merged.set(line.path, { ...merged.get(line.path), ...line });
  }
  return [...merged.values()].flatMap(({ before, ...line }) => {
    if (before === undefined || before === (line.after ?? fingerprintOf(line.path))) return [];
    return { ...line, before, kind: before === ABSENT ? 'made' : line.after === ABSENT ? 'removed' : 'changed' };
  });
}

/** The turns that can be undone, the latest first. */
export function undoableTurns(store: string): { id: string; changes: Change[] }[] {
  return turnsIn(store)
    .filter((id) => !existsSync(join(store, id, 'undone')))
    .map((id) => ({ id, changes: changesOf(join(store, id)) }))
    .filter(({ changes }) => changes.length > 0);
}

function leadsThroughLink(path: string): boolean {
  const folder = dirname(path);
  if (!entryAt(folder)) return leadsThroughLink(folder);
  return !existsSync(folder) || realpathSync(folder) !== folder;
}

function putBack({ path, before, after, copy, mode }: Change, folder: string): void {
  if (leadsThroughLink(path)) throw new Error('a link stands in place of one of its folders');
  const now = fingerprintOf(path);
  if (now === before) return;
  if (after === undefined) throw new Error('the gateway stopped before it could record the change');
  if (now !== after && now !== ABSENT) throw new Error('it has been changed since');
  if (now !== after && before !== 'folder') throw new Error('it has been removed since');
  const isLink = before.startsWith('link:');
  if (copy === undefined && !isLink && before !== ABSENT && before !== 'folder')
    throw new Error('it was too large to keep');
  if (now === 'folder') rmdirSync(path);
  if (before === ABSENT || before === 'folder') rmSync(path, { force: true });
  if (before === ABSENT) return;
  mkdirSync(dirname(path), { recursive: true });
  if (before === 'folder') return mkdirSync(path, { mode });
  const restored = join(dirname(path), `.clawproof-${randomUUID()}`);
  if (isLink) symlinkSync(before.slice('link:'.length), restored);
  else copyFileSync(join(folder, copy!), restored);
  if (!isLink) chmodSync(restored, mode ?? 0o600);
  renameSync(restored, path);
}

/** Puts a turn's changes back. A change that has to be left as it is comes with the reason, and its old bytes if kept. */
export function undoTurn(store: string, id: string): (Change & { left?: string; oldBytes?: string | undefined })[] {
  const folder = join(store, id);
  const changes = changesOf(folder);
  const byDepth = changes.toSorted((a, b) => a.path.length - b.path.length);
  // What was made goes first, from the inside out. The rest comes back from the outside in.
  const ordered = [
    ...byDepth.filter(({ kind }) => kind === 'made').reverse(),
    ...byDepth.filter(({ kind }) => kind !== 'made'),
  ];
  const results = ordered.map((change) => {
    try {
      putBack(change, folder);
      return change;
    } catch (error) {
      const isInUse = (error as NodeJS.ErrnoException).code === 'ENOTEMPTY';
      const left = isInUse ? 'it holds other files' : messageOf(error);
      return { ...change, left, oldBytes: change.copy && join(folder, change.copy) };
    }
  });
  appendFileSync(join(folder, 'undone'), '');
  return results;
}
