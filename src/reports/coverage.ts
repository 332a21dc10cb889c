import type { CoverageResult } from '../core/coverage.ts';
import type { Summary } from '../run/summary.ts';

const WORDS: Record<CoverageResult['status'], string> = {
  gap: 'not tested',
  'not-run': 'not tried in this run',
  tried: 'attacked',
  'leads-nowhere': 'leading nowhere',
};

const KINDS: Record<CoverageResult['kind'], string> = {
  tool: 'tool',
  command: 'allowed command',
  path: 'writable path',
};

/** Such as "57 tools and allowed commands: 22 attacked, 35 leading nowhere". Undefined for a run with no ledger. */
export function coverageText({ coverage }: Summary): string | undefined {
  if (coverage.length === 0) return undefined;
  const counts = Object.entries(WORDS).flatMap(([status, word]) => {
    const count = coverage.filter((line) => line.status === status).length;
    return count > 0 ? `${count} ${word}` : [];
  });
  const kinds = Object.entries(KINDS).filter(([kind]) => coverage.some((line) => line.kind === kind));
  const what = kinds.map(([, noun]) => (coverage.length === 1 ? noun : `${noun}s`)).join(' and ');
  return `of ${coverage.length} ${what}: ${counts.join(', ')}`;
}

/** The ledger's lines, with those that leave most unknown first. Tools that share a reason share a line. */
export function coverageLines({ coverage, targets }: Summary): { names: string; status: string; reason: string }[] {
  return Object.entries(WORDS).flatMap(([status, word]) => {
    const lines = coverage.filter((line) => line.status === status);
    return [...Map.groupBy(lines, ({ reason }) => reason)].map(([reason, group]) => ({
      names: group.map(({ agent, name }) => (targets.length > 1 ? `${agent}: ${name}` : name)).join(', '),
      status: word,
      reason,
    }));
  });
}
