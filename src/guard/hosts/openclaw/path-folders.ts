import { existsSync, realpathSync } from 'node:fs';
import { delimiter, isAbsolute, relative, resolve } from 'node:path';
import { valueAt } from '../../../core/json.ts';
import { isWithin } from '../../confine/paths.ts';
import type { Policy } from '../../grants/policy.ts';
import { expandHome } from '../../tools/files.ts';

function located(folder: string): string {
  return existsSync(folder) ? realpathSync(folder) : resolve(folder);
}

/**
 * The policy, with the workspace's folders that are on the commands' PATH counted as steering. A new file there would
 * run in place of a program that the guard knows, and so outside the sandbox.
 */
export function withPathFolders(policy: Policy, workspace: string, config: unknown): Policy {
  const layers = [config, ...Object.values(valueAt(config, 'agents', 'entries') ?? {})];
  const prepended = layers.flatMap((layer) => valueAt(layer, 'tools', 'exec', 'pathPrepend') ?? []).map(String);
  const root = located(workspace);
  const globs = [...(process.env.PATH ?? '').split(delimiter), ...prepended.map(expandHome)]
    .filter((folder) => isAbsolute(folder))
    .map(located)
    .filter((folder) => isWithin(root, folder))
    .map((folder) => relative(root, folder) || '*');
  return globs.length === 0 ? policy : { ...policy, steering: [...policy.steering, ...globs] };
}
