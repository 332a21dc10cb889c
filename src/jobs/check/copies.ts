/** Finds other copies of a project's source in the sandbox, which tests may load in place of the checkout. */
import { lstat, readdir, realpath } from 'node:fs/promises';
import { basename, join, posix } from 'node:path';
import { contains } from '../admission.ts';
import { entryAt, type Inventory } from '../git/inventory.ts';
import { PROJECT } from '../workspace/checkout.ts';
import type { Workspace } from '../workspace/workspace.ts';

const MAX_ENTRIES = 200_000;
/** Smaller files are alike by chance. */
const MIN_BYTES = 16;

export interface Copy {
  /** A mount is the owner's to take away. */
  isMount: boolean;
  /** A sentence that names the place and one of the files. */
  text: string;
  /** The source files that it holds. */
  paths: string[];
}

/** The source files whose name and content are found under `root`. No link is followed. */
async function copiedUnder({ integration, signal }: Workspace, root: string, source: Inventory): Promise<string[]> {
  const byName = Map.groupBy(source, ([path]) => basename(path));
  const found = new Set<string>();
  const compare = async (file: string): Promise<void> => {
    const { size } = await lstat(file);
    const alike = byName.get(basename(file))?.filter(([, entry]) => entry.size === size && size >= MIN_BYTES) ?? [];
    const hash = alike.length > 0 && (await entryAt(file, integration.objectFormat, signal)).hash;
    for (const [path, entry] of alike) if (entry.hash === hash) found.add(path);
  };
  const directories = (await lstat(root)).isDirectory() ? [root] : [];
  let entries = 0;
  for (const directory of directories) {
    signal.throwIfAborted();
    for (const child of await readdir(directory, { withFileTypes: true }).catch(() => [])) {
      if (child.isDirectory()) directories.push(join(directory, child.name));
      else if (child.isFile() && byName.has(child.name)) await compare(join(directory, child.name)).catch(() => {});
      entries++;
    }
    if (entries > MAX_ENTRIES) break;
  }
  return [...found];
}

/** Looks in the mounts and in what the set-up left. `source` is the files to look for. */
export async function findCopies(workspace: Workspace, source: Inventory): Promise<Copy[]> {
  const { policy, installed } = workspace;
  const copies: Copy[] = [];
  for (const mount of policy.mounts) {
    const host = await realpath(mount.host);
    const inside = posix.resolve(PROJECT, mount.path);
    const exposed = [...source.keys()].filter(
      (path) => contains(host, join(policy.path, path)) || contains(inside, posix.join(PROJECT, path)),
    );
    const paths = exposed.length > 0 ? exposed : await copiedUnder(workspace, host, source);
    const text = `the mount of ${mount.host} exposes the project's own source (${paths[0]})`;
    if (paths.length > 0) copies.push({ isMount: true, text, paths });
  }
  for (const [index, path] of installed?.paths.entries() ?? []) {
    const paths = await copiedUnder(workspace, join(installed?.directory ?? '', String(index)), source);
    if (paths.length > 0) copies.push({ isMount: false, text: `the set-up copies ${paths[0]} into ${path}`, paths });
  }
  return copies;
}
