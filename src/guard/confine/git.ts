import { basename } from 'node:path';

/** What Git only reads as data. The rest of `.git` can name a program to run: hooks, settings, a rebase's commands. */
const HISTORY =
  /^(?:objects(?!\/info\/.*alternates)|refs|reftable|logs|rr-cache)(?:\/|$)|^(?:index|packed-refs|info|info\/refs|[A-Z_]+)$/;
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
