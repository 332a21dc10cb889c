import { ClawproofError } from '../core/errors.ts';
import { ensureBubblewrap } from '../setup/bubblewrap.ts';
import type { SetupOptions } from '../setup/packages.ts';
import { bubblewrapRuntime } from './bubblewrap.ts';
import type { Runtime } from './sandbox.ts';

/** The runtime of that kind, with what it needs installed. */
export async function selectRuntime(kind: Runtime['kind'] = 'sandbox', options: SetupOptions = {}): Promise<Runtime> {
  if (kind !== 'sandbox') throw new ClawproofError('usage', `The ${kind} runtime is not available.`);
  return bubblewrapRuntime({ bwrap: await ensureBubblewrap(options) });
}
