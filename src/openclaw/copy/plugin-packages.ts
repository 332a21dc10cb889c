import { glob, lstat, realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Mount } from '../../sandbox/sandbox.ts';
import { readJsonFile } from './host-files.ts';
import { isWithin, objectAt } from './values.ts';

const MAX_PACKAGES = 500;
const PACKAGE_NAME = /^(?:@[\w-][\w.-]*\/)?[\w-][\w.-]*$/;

/**
 * Mounts for the installed packages that a plugin depends on, side by side in `nodeModules`, and for nothing else that
 * lies among them. `code` tells which of its development packages it needs too.
 */
export async function packageMounts(
  plugin: { root: string; code: string },
  nodeModules: string,
): Promise<{ mounts: Mount[]; problems: string[] }> {
  const hosts = new Map<string, string>();
  const problems: string[] = [];
  const dependents = new Set([plugin.root]);
  for (const dir of dependents) {
    const manifest = await readJsonFile(dir, 'package.json');
    const namesIn = (key: string): string[] => Object.keys(objectAt(manifest, key));
    const imported = (name: string): boolean => dir === plugin.root && new RegExp(`['"]${name}['"/]`).test(plugin.code);
    const names = [
      ...['dependencies', 'optionalDependencies', 'peerDependencies'].flatMap(namesIn),
      ...namesIn('devDependencies').filter((name) => PACKAGE_NAME.test(name) && imported(name)),
    ];
    // The gateway hands a plugin its own SDK.
    for (const name of names.filter((name) => name !== 'openclaw' && PACKAGE_NAME.test(name))) {
      const host = await resolvePackage(name, dir);
      if (host === undefined || dependents.has(host)) continue;
      const nested = [...hosts.values()].some((mounted) => isWithin(host, mounted));
      if (!host.includes('/node_modules/'))
        problems.push(`Its package ${name} is a link to ${host}, and was not copied.`);
      else if (!nested && hosts.has(name)) problems.push(`It needs two versions of ${name}, and the copy has one.`);
      else {
        if (!nested) hosts.set(name, host);
        dependents.add(host);
      }
    }
    if (dependents.size > MAX_PACKAGES)
      return { mounts: [], problems: [`It needs more than ${MAX_PACKAGES} packages.`] };
  }
  return { mounts: [...hosts].map(([name, host]) => ({ host, path: join(nodeModules, name) })), problems };
}

/** When a file or folder in the mounted packages last changed. They are not copied, so nothing else shows an edit. */
export async function lastChangeIn(mounts: readonly Mount[]): Promise<number> {
  let last = 0;
  for (const { host } of mounts) {
    for await (const path of glob('**', { cwd: host })) last = Math.max(last, (await lstat(join(host, path))).ctimeMs);
  }
  return last;
}

/** As Node finds a package: in the nearest `node_modules` on the way up. */
async function resolvePackage(name: string, from: string): Promise<string | undefined> {
  const found = await realpath(join(from, 'node_modules', name)).catch(() => undefined);
  return found ?? (dirname(from) === from ? undefined : resolvePackage(name, dirname(from)));
}
