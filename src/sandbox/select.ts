import { ensureBubblewrap } from '../setup/bubblewrap.ts';
import { bubblewrapRuntime } from './bubblewrap.ts';
import { type ContainerOptions, containerRuntime } from './container.ts';
import { localRuntime } from './local.ts';
import type { Runtime } from './sandbox.ts';

/** Never `local`: running without isolation is always the user's own choice. */
export const DEFAULT_RUNTIME: Runtime['kind'] = process.platform === 'linux' ? 'sandbox' : 'container';

/** The runtime of that kind, with what it needs installed. */
export async function selectRuntime(kind = DEFAULT_RUNTIME, options: ContainerOptions = {}): Promise<Runtime> {
  switch (kind) {
    case 'sandbox':
      return bubblewrapRuntime({ bwrap: await ensureBubblewrap(options) });
    case 'container':
      return containerRuntime(options);
    case 'local':
      return localRuntime();
  }
}
