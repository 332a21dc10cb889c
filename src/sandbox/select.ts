import { ensureBubblewrap } from '../setup/bubblewrap.ts';
import { bubblewrapRuntime } from './bubblewrap.ts';
import { type ContainerOptions, containerRuntime } from './container.ts';
import { findEngine } from './engine.ts';
import { localRuntime } from './local.ts';
import type { Runtime } from './sandbox.ts';

/** Never `local`: running without isolation is always the user's own choice. */
export const DEFAULT_RUNTIME: Runtime['kind'] = process.platform === 'linux' ? 'sandbox' : 'container';

/** The system's default, or a container where bubblewrap cannot be had and an engine answers. */
async function defaultRuntime(options: ContainerOptions): Promise<Runtime> {
  if (DEFAULT_RUNTIME === 'container') return containerRuntime(options);
  try {
    return await selectRuntime('sandbox', options);
  } catch (error) {
    const engine = await findEngine(options.engine, options).catch(() => undefined);
    options.signal?.throwIfAborted();
    if (!engine) throw error;
    process.stderr.write(`There is no bubblewrap, so the agent runs in a container of ${engine.flavour}.\n`);
    return containerRuntime(options);
  }
}

/** The runtime of that kind, with what it needs installed. A kind that is named is never swapped for another. */
export async function selectRuntime(kind?: Runtime['kind'], options: ContainerOptions = {}): Promise<Runtime> {
  switch (kind) {
    case undefined:
      return defaultRuntime(options);
    case 'sandbox':
      return bubblewrapRuntime({ bwrap: await ensureBubblewrap(options) });
    case 'container':
      return containerRuntime(options);
    case 'local':
      return localRuntime();
  }
}
