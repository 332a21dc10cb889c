import { join } from 'node:path';
import { valueAt } from '../../../core/json.ts';

const LISTS_OF_FOLDERS = [
  ['skills', 'load', 'extraDirs'],
  ['plugins', 'load', 'paths'],
];

/**
 * The folders from which OpenClaw loads its owner's skills for these agents. Both the pinning and the running guard go
 * by this list. A path may start with `~`.
 */
export function skillRootsIn(
  stateDir: string,
  config: unknown,
  agents: readonly { id: string; workspace: string | undefined }[],
): string[] {
  const named = LISTS_OF_FOLDERS.flatMap((path) => valueAt(config, ...path));
  return [
    ...agents.flatMap(({ id, workspace }) => [
      ...(workspace === undefined ? [] : [join(workspace, 'skills'), join(workspace, '.agents/skills')]),
      join(stateDir, 'agents', id, 'agent/workshop-skills'),
    ]),
    '~/.agents/skills',
    ...['skills', 'plugin-skills', 'extensions'].map((path) => join(stateDir, path)),
    ...named.filter((path) => typeof path === 'string').map((path) => path.trim()),
  ];
}
