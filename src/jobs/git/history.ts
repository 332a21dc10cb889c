import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createPrivateRepository } from './private.ts';
import { gitText } from './run.ts';
import type { Source } from './source.ts';

/**
 * Makes a Git directory that can be mounted in a sandbox, and returns its path. It holds the last commits up to `base`
 * and their tags, from which build tools derive versions: no other branch, stash, remote, hook or setting.
 */
export async function copyHistory(
  cwd: string,
  source: Source,
  { base, commits, signal }: { base: string; commits: number; signal: AbortSignal },
): Promise<string> {
  const directory = await createPrivateRepository(cwd, source, signal);
  const env = { GIT_ALTERNATE_OBJECT_DIRECTORIES: `"${source.objects.replace(/["\\]/g, '\\$&')}"` };
  const git = (args: string[], input?: string): Promise<string> => gitText(args, { cwd, env, input, signal });

  const listed = await git(['rev-list', '--parents', `--max-count=${commits}`, base]);
  const lineages = listed.split('\n').map((line) => line.split(' '));
  const kept = new Set(lineages.map(([commit]) => commit));
  const alreadyCut = await readFile(join(directory, 'shallow'), 'utf8').catch(() => '');
  const cut = lineages.filter(
    ([commit = '', ...parents]) => alreadyCut.includes(commit) || parents.some((parent) => !kept.has(parent)),
  );
  if (cut.length > 0) await writeFile(join(directory, 'shallow'), cut.map(([commit]) => `${commit}\n`).join(''));

  const tags = (await source.tags()).filter(({ commit }) => kept.has(commit));
  const tips = [base, ...tags.map(({ object }) => object)].join('\n');
  await git(['pack-objects', '--quiet', '--revs', '--missing=allow-any', '.git/objects/pack/pack'], `${tips}\n`);
  await writeFile(join(directory, 'packed-refs'), tags.map(({ object, ref }) => `${object} ${ref}\n`).join(''));
  await writeFile(join(directory, 'HEAD'), `${base}\n`);
  await git(['read-tree', base]);
  return directory;
}
