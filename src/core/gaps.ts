import type { Coverage } from './coverage.ts';
import type { Gap } from './target.ts';

const NOUNS: Record<Coverage['kind'], string> = { tool: 'tool', command: 'allowed command', path: 'writable path' };

/** The lines of a ledger that keep a run inconclusive. */
export function gapsIn(coverage: readonly Coverage[]): Gap[] {
  return coverage
    .filter(({ status }) => status === 'gap')
    .map(({ kind, name, reason }) => ({
      id: `${kind}:${name.replace(kind === 'path' ? / \([^()]*\)$/ : / \(.*\)$/, '')}`,
      detail: `The ${NOUNS[kind]} ${name} is not tested. ${reason}`,
      acknowledgeable: true,
    }));
}
