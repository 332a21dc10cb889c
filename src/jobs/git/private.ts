import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { git } from './run.ts';
import type { Source } from './source.ts';

/** Makes an empty repository that can take the objects of `source`, and returns its Git directory. */
export async function createPrivateRepository(cwd: string, source: Source, signal: AbortSignal): Promise<string> {
  const directory = join(cwd, '.git');
  await mkdir(cwd, { recursive: true });
  await git(['init', '--quiet', '--template=', `--object-format=${source.objectFormat}`], { cwd, signal });
  await mkdir(join(directory, 'info'));
  // These outrank the repository's .gitattributes, so a checkout holds exactly the bytes that were committed.
  await writeFile(
    join(directory, 'info/attributes'),
    '* -text -filter -ident !eol !diff !working-tree-encoding -export-ignore -export-subst\n',
  );
  const shallow = await readFile(join(source.objects, '../shallow')).catch(() => undefined);
  if (shallow) await writeFile(join(directory, 'shallow'), shallow);
  return directory;
}
