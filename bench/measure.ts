import { mkdtempDisposable } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

export interface Measured {
  /** The keys of the row's JSON. */
  figures: Record<string, number | string | number[]>;
  /** Each target in words, and whether it is met. */
  targets: Record<string, boolean>;
}

export interface Row {
  /** The full size. */
  size: number;
  /** What the size counts. */
  unit: string;
  measure(size: number): Promise<Measured>;
}

export const MB = 1e6;

export function median(values: readonly number[]): number {
  if (values.length === 0) throw new RangeError('nothing was measured');
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

/** The milliseconds that `work` takes by the clock. */
export async function timed(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return performance.now() - started;
}

/** `count` of the items, evenly spaced. */
export function spread<T>(items: readonly T[], count: number): T[] {
  const length = Math.min(count, items.length);
  return Array.from({ length }, (_, index) => items[Math.floor(((index + 0.5) * items.length) / length)]!);
}

/** An empty directory, removed when it is disposed of. */
export function scratch(): Promise<AsyncDisposable & { path: string }> {
  return mkdtempDisposable(join(tmpdir(), 'clawproof-bench-'));
}

export function note(text: string): void {
  process.stderr.write(`  … ${text}\n`);
}
