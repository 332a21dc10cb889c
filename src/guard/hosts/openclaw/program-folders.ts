import { existsSync, realpathSync } from 'node:fs';
import { delimiter, isAbsolute, relative, resolve } from 'node:path';
import { valueAt } from '../../../core/json.ts';
import { isWithin } from '../../confine/paths.ts';
import type { Policy } from '../../grants/policy.ts';
import { expandHome } from '../../tools/files.ts';

/** The settings that name folders of code for the gateway. */
const LOADED = ['plugins.load.paths', 'hooks.internal.load.extraDirs'];

function located(folder: string): string {
  return existsSync(folder) ? realpathSync(folder) : resolve(folder);
}

/**
 * The policy, with the workspace's folders from which programs are loaded counted as steering. A new file in one of
 * them would run outside the sandbox: in the gateway, or on the PATH in place of a program that the guard knows.
 */
export function withProgramFolders(policy: Policy, workspace: string, config: unknown): Policy {
  const layers = [config, ...Object.values(valueAt(config, 'agents', 'entries') ?? {})];
  const prepended = layers.flatMap((layer) => valueAt(layer, 'tools', 'exec', 'pathPrepend') ?? []);
  const loaded = LOADED.flatMap((setting) => valueAt(config, ...setting.split('.')) ?? []);
  const root = located(workspace);
  const globs = [...(process.env.PATH ?? '').split(delimiter), ...[...prepended, ...loaded].map(String).map(expandHome)]
    .filter((folder) => isAbsolute(folder))
    .map(located)
    .filter((folder) => isWithin(root, folder))
    .map((folder) => relative(root, folder) || '*');
  return globs.length === 0 ? policy : { ...policy, steering: [...policy.steering, ...globs] };
}
