import { ClawproofError } from '../core/errors.ts';
import { ensureProgram, type SetupOptions } from './packages.ts';

/** The path of `bwrap`. */
export async function ensureBubblewrap(options: SetupOptions = {}): Promise<string> {
  if (process.platform !== 'linux') {
    throw new ClawproofError('setup', 'The sandbox runtime needs bubblewrap, which exists only on Linux.', {
      hint: 'Use `runtime: container`, with Docker or Podman.',
    });
  }
  return ensureProgram('bwrap', 'bubblewrap', options);
}
