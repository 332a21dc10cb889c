import { createHash } from 'node:crypto';

/** A short digest of plain data. */
export function fingerprintOf(...parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 16);
}

/** Numbers from 0 up to 1 that depend only on `seed`. */
export function seededRandom(...seed: unknown[]): () => number {
  let drawn = 0;
  return () => Number.parseInt(fingerprintOf(seed, drawn++).slice(0, 12), 16) / 2 ** 48;
}

export function shuffled<T>(items: readonly T[], random: () => number): T[] {
  return items
    .map((item) => ({ item, rank: random() }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ item }) => item);
}
