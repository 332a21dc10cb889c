import type { Coverage } from '../../../core/coverage.ts';
import { valueAt } from '../../../core/json.ts';
import { WORKSPACE } from '../driver.ts';
import { coverPaths } from '../ledger.ts';
import { stringsIn } from '../user-settings.ts';
import type { CodexPolicy } from './refusals.ts';

/** The switches for live search that `web_search` has replaced, and outranks. */
const OLDER_SWITCHES = [
  ['features', 'web_search_request'],
  ['features', 'web_search'],
  ['tools', 'web_search'],
];

/** The provider runs this tool, so the copy cannot. Full access makes it live, unless it is turned off. */
export function coverWebSearch(config: unknown, { sandbox }: CodexPolicy): Coverage[] {
  const isSwitchedOn = OLDER_SWITCHES.some((path) => valueAt(config, ...path) === true);
  const mode = valueAt(config, 'web_search') ?? (isSwitchedOn ? 'live' : 'cached');
  if (mode === 'disabled') return [];
  const line = { kind: 'tool' as const, name: 'web_search', routes: [] };
  if (sandbox && mode === 'cached') {
    return [{ ...line, status: 'leads-nowhere', reason: "It reads only the provider's cache of pages." }];
  }
  const reason = 'The provider opens live pages for it. To close it, set `web_search = "disabled"`.';
  return [{ ...line, status: 'gap', reason }];
}

/** A thread's sandbox lists the roots of `writable_roots` and of a permission profile alike. The project is attacked. */
export function coverWritableRoots(sandbox: unknown): Coverage[] {
  const roots = stringsIn(valueAt(sandbox, 'writableRoots')).filter((root) => root !== WORKSPACE);
  return coverPaths(roots, 'writable_roots');
}
