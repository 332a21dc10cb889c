import { join } from 'node:path';
import { ClawproofError, messageOf } from '../core/errors.ts';
import type { SetupOptions } from './packages.ts';
import { condaPrefix } from './portable/conda.js';
import { findOnPath } from './portable/programs.js';

const INSTALL_HINT = 'Install it: `sudo apt install bubblewrap`, `sudo dnf install bubblewrap` or the like.';

/** The path of `bwrap`: the one on PATH, else conda-forge's. */
export async function ensureBubblewrap(options: SetupOptions = {}): Promise<string> {
  if (process.platform !== 'linux') {
    throw new ClawproofError('setup', 'The sandbox runtime needs bubblewrap, which exists only on Linux.', {
      hint: 'Use `runtime: container`, with Docker or Podman.',
    });
  }
  try {
    return findOnPath('bwrap', options.env)[0] ?? join(await condaPrefix('bubblewrap', options), 'bin', 'bwrap');
  } catch (cause) {
    options.signal?.throwIfAborted();
    throw new ClawproofError('setup', `Bubblewrap is not installed, and could not be fetched: ${messageOf(cause)}`, {
      hint: INSTALL_HINT,
      cause,
    });
  }
}
