import { existsSync } from 'node:fs';
import { mkdir, realpath, rename, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { type Document, isCollection, isMap, parseDocument, visit } from 'yaml';
import { parseYaml, readTextFile } from '../../config/yaml-file.ts';
import { ClawproofError } from '../../core/errors.ts';
import { contains } from '../admission.ts';
import { hostPath, readRegistry, registrySchema } from '../registry.ts';
import { quoteWords } from '../registry-words.ts';

/** A provider for every role that has none of its own. */
export interface ModelChoice {
  baseUrl: string;
  model: string;
  api?: string | undefined;
  apiKeyEnv?: string | undefined;
}

/** Lists of words stand on one line. A key with no value, as in `projects:`, is given one. */
function put(document: Document, path: string[], value: unknown): void {
  if (path.length > 1 && !isCollection(document.get(path[0]))) document.set(path[0], document.createNode({}));
  const node = document.createNode(value, { aliasDuplicateObjects: false });
  visit(node, { Seq: (_key, list) => void (list.flow = !list.items.some(isMap)) });
  document.setIn(path, node);
}

async function liesUnderRoot(file: string, path: string): Promise<{ roots: string[]; covered: boolean }> {
  if (!existsSync(file)) return { roots: [], covered: false };
  const registry = await readRegistry(file, '');
  const real = await Promise.all(
    registry.roots.map((root) => realpath(hostPath(registry, root)).catch(() => undefined)),
  );
  return { roots: registry.roots, covered: real.some((root) => root !== undefined && contains(root, path)) };
}

export async function refuseTakenId(file: string, id: string): Promise<void> {
  if (!existsSync(file) || !(await readRegistry(file, '')).projectIds.includes(id)) return;
  const hint = 'Choose another id with --project, replace the entry with --force, or check it with `jobs check`.';
  throw new ClawproofError('usage', `${file} already has a project "${id}"`, { hint });
}

/** Sets one project's entry, and keeps the rest of the file with its comments. A new root is the project's own path. */
export async function writeEntry(
  file: string,
  { id, entry, model }: { id: string; entry: { path: string }; model: ModelChoice | undefined },
): Promise<void> {
  const { roots, covered } = await liesUnderRoot(file, entry.path);
  const target = await realpath(file).catch(() => file);
  const document: Document = parseDocument(existsSync(target) ? quoteWords(await readTextFile(target)) : '');
  if (!covered) put(document, ['roots'], [...roots, entry.path]);
  const { model: name, ...provider } = model ?? {};
  const own = model && { roles: { default: { provider: id, model: name } } };
  const added = { ...(model && { providers: { [id]: provider } }), projects: { [id]: { ...entry, ...own } } };
  parseYaml(JSON.stringify(added), 'the new entry', registrySchema);
  for (const [section, entries] of Object.entries(added)) put(document, [section, id], entries[id]);
  await mkdir(dirname(target), { recursive: true, mode: 0o700 });
  const mode = (await stat(target).catch(() => undefined))?.mode ?? 0o600;
  const draft = `${target}.${process.pid}.tmp`;
  await writeFile(draft, document.toString({ lineWidth: 0, flowCollectionPadding: false }), { mode });
  await rename(draft, target);
}
