import { existsSync } from 'node:fs';
import type { Engine } from './engine.ts';
import { pause } from './pause.ts';
import { removeExpiredPreviews } from './preview.ts';
import { readRegistry } from './registry.ts';
import { purge } from './store/purge.ts';
import { sweepInstalled } from './workspace/setup.ts';

const PREVIEWS_EVERY_MS = 10_000;
const PURGE_EVERY = 360;

interface Chores {
  worker: string;
  signal: AbortSignal;
  onFault(this: void, error: unknown): void;
}

/** Tears down expired previews, and purges. A fault in either is reported, and stops no job. */
export async function tidy(engine: Engine, { worker, signal, onFault }: Chores, purging = true): Promise<void> {
  await removeExpiredPreviews(engine, worker, signal).catch(onFault);
  if (!purging || signal.aborted || !existsSync(engine.registry)) return;
  await sweepInstalled(engine.setups).catch(onFault);
  await readRegistry(engine.registry, '')
    .then(({ retention }) => purge(engine.store, retention, worker))
    .catch(onFault);
}

/** Tidies until the signal fires, and purges once an hour. */
export async function keepHouse(engine: Engine, chores: Chores): Promise<void> {
  for (let round = 0; !chores.signal.aborted; round++) {
    await tidy(engine, chores, round % PURGE_EVERY === 0);
    await pause(PREVIEWS_EVERY_MS, chores.signal);
  }
}
