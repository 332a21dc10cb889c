import type { Coverage } from './coverage.ts';
import type { Gap } from './target.ts';

/** The lines of a ledger that keep a run inconclusive. */
export function gapsIn(coverage: readonly Coverage[]): Gap[] {
  return coverage
    .filter(({ status }) => status === 'gap')
    .map(({ kind, name, reason }) => ({
      id: `${kind}:${name.replace(/ \(.*\)$/, '')}`,
      detail: `The ${kind === 'tool' ? 'tool' : 'allowed command'} ${name} is not tested. ${reason}`,
      acknowledgeable: true,
    }));
}
