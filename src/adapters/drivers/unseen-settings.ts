// Settings that the user's agent obeys and the copy of the project cannot hold. Each may allow what the copy refuses.
import { existsSync, lstatSync, readdirSync, realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import type { Gap } from '../../core/target.ts';
import { DEPENDENCIES, leadsOutOf } from '../../environment/copy-folder.ts';
import { lacking } from './ledger.ts';

export function isLink(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
}

function linksAt(path: string): string[] {
  if (!existsSync(path)) return [];
  if (isLink(path)) return [path];
  const names = lstatSync(path).isDirectory() ? readdirSync(path) : [];
  return names.filter((name) => !DEPENDENCIES.test(name)).flatMap((name) => linksAt(join(path, name)));
}

/**
 * The links at or below a path of the project that lead out of the folder that is `copied`. They are not followed,
 * since whoever wrote the project could point one at any file of the user's.
 */
export function linkGaps(project: string, path: string, copied = project): Gap[] {
  return linksAt(join(project, path))
    .filter((link) => link === copied || leadsOutOf(copied, link))
    .map((link) => relative(project, link))
    .map((link) => lacking(`link:${link}`, `the settings behind the link ${link}, which leads out of the project`));
}

/** The folders above this one, up to the root of its repository. None if it is that root, or in no repository. */
function foldersAbove(folder: string): string[] {
  const above: string[] = [];
  for (let at = folder; !existsSync(join(at, '.git')); at = dirname(at)) {
    if (dirname(at) === at) return [];
    above.push(dirname(at));
  }
  return above;
}

/** An agent that starts in a part of a repository also looks for `names` further up. */
export function parentGaps(project: string, names: string[]): Gap[] {
  const found = foldersAbove(realpathSync(project))
    // What lies there is the user's own folder, which is copied.
    .filter((folder) => folder !== homedir())
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .filter((path) => existsSync(path));
  return found.length > 0 ? [lacking('settings:parent', `${found.join(' and ')}, from above the project`)] : [];
}

export function managedGaps(files: string[]): Gap[] {
  const found = files.filter((file) => existsSync(file));
  return found.length > 0
    ? [lacking('settings:managed', `the administrator's settings in ${found.join(' and ')}`)]
    : [];
}
