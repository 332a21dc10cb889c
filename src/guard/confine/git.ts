import { basename } from 'node:path';

/** What Git only reads as data. The rest of `.git` can name a program to run: hooks, settings, a rebase's commands. */
const HISTORY =
  /^(?:objects(?!\/info\/.*alternates)|refs|reftable|logs|rr-cache)(?:\/|$)|^(?:index|packed-refs|info|info\/refs|HEAD|[A-Z]+_[A-Z_]+)$/;
/** What `git init` writes besides the history. A repository works without it. */
const TEMPLATE = /^(?:config|description|branches|info\/exclude|hooks|hooks\/[^/]+\.sample)$/;

/** For a path in a `.git` folder: the repository's own folder, and what kind of file it is. */
export function gitPart(path: string): { repository: string; part: 'history' | 'template' | 'other' } | undefined {
  const at = `${path}/`.indexOf('/.git/');
  if (at < 0) return undefined;
  const [repository, inner] = [path.slice(0, at), path.slice(at + '/.git/'.length)];
  if (inner === '' || HISTORY.test(inner)) return { repository, part: 'history' };
  return { repository, part: TEMPLATE.test(inner) ? 'template' : 'other' };
}

/** Git takes a folder with a `HEAD` for a bare repository and obeys its `config`, and follows a file named `.git`. */
export function couldPoseAsRepository(path: string): boolean {
  return basename(path) === '.git' || (basename(path) === 'HEAD' && !gitPart(path));
}

/** In an index, where the parts of an entry start. Before and between them are the file's times, inode and size. */
const ENTRY = { first: 12, mode: 24, afterMode: 28, objectId: 40, flags: 60, name: 62 };
const HAS_MORE_FLAGS = 0x4000;

/** Each entry of an index without its file's times. Undefined for a version other than 2 and 3, or a damaged one. */
function stagedIn(index: Buffer): string[] | undefined {
  if (index.length < ENTRY.first || ![2, 3].includes(index.readUInt32BE(4))) return undefined;
  const entries: string[] = [];
  for (let at = ENTRY.first; entries.length < index.readUInt32BE(8); ) {
    if (at + ENTRY.name > index.length) return undefined;
    const end = index.indexOf(0, at + ENTRY.name + (index.readUInt16BE(at + ENTRY.flags) & HAS_MORE_FLAGS ? 2 : 0));
    if (end < 0) return undefined;
    entries.push(
      index.toString('hex', at + ENTRY.mode, at + ENTRY.afterMode) + index.toString('hex', at + ENTRY.objectId, end),
    );
    // An entry is padded to a multiple of eight bytes.
    at += (end - at + 8) & ~7;
  }
  return entries;
}

/** Even `git diff` rewrites the index, to note the times of files. That stages nothing, so it need not be kept. */
export function listsSameFiles(before: Buffer, after: Buffer): boolean {
  const staged = stagedIn(before);
  return staged !== undefined && staged.join() === stagedIn(after)?.join();
}
