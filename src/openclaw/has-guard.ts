import { PLUGIN_ID } from '../guard/hosts/openclaw/api.ts';
import type { AgentCopy } from './copy/agent-copy.ts';
import type { ExtraPlugin } from './gateway.ts';

/** Whether a copy runs with the guard: the owner's own, or one that the scan adds. */
export function hasGuard({ plugins }: Pick<AgentCopy, 'plugins'>, added: readonly ExtraPlugin[] = []): boolean {
  return [...plugins, ...added.map(({ id }) => id)].includes(PLUGIN_ID);
}
