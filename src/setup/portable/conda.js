import { join } from 'node:path';
import { cacheDirectory, cached } from './cache.js';
import { findOnPath, run } from './programs.js';
import { announced } from './progress.js';

/** @param {string} spec */
export function condaEntry(spec) {
  return `conda-${spec}`;
}

/**
 * The prefix that holds a conda-forge package, installed with micromamba on first use.
 * @param {string} spec
 * @param {import('./cache.js').SetupOptions} [options]
 */
export function condaPrefix(spec, { signal, env = process.env } = {}) {
  /** @param {string} directory */
  const fill = async (directory) => {
    const micromamba = findOnPath('micromamba', env)[0] ?? env.MAMBA_EXE;
    if (!micromamba) throw new Error('micromamba is not on PATH');
    const cache = cacheDirectory(env);
    const where = ['--root-prefix', join(cache, 'micromamba'), '--prefix', join(directory, 'prefix')];
    const command = [micromamba, 'create', '--yes', ...where, '--override-channels', '--channel', 'conda-forge', spec];
    await announced(`Downloading ${spec} from conda-forge into ${cache} (once)`, (onLine) =>
      run(command, { signal, env, onLine }),
    );
  };
  return cached(condaEntry(spec), fill, { signal, env }).then((directory) => join(directory, 'prefix'));
}
