import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { installHint } from './install-command.ts';
import { type SetupOptions, cacheDirectory, cached } from './portable/cache.js';
import { condaPrefix } from './portable/conda.js';
import { npm } from './portable/npm.js';
import { findOnPath } from './portable/programs.js';
import { announced } from './portable/progress.js';

export type { SetupOptions };

export interface NpmPackage {
  /** Holds `node_modules`, with the package and all that it depends on. */
  directory: string;
  /** The package's own directory. */
  root: string;
  /** The directory of its executables. */
  bin: string;
}

export interface NpmOptions extends SetupOptions {
  /** Install scripts run outside any sandbox, so they are off unless asked for. */
  scripts?: boolean | undefined;
  /** Runs once, before the download counts as finished. */
  finish?: ((installed: NpmPackage) => Promise<void>) | undefined;
}

/** An exact version of an npm package, fetched into the cache on first use. */
export async function ensureNpmPackage(name: string, version: string, options: NpmOptions = {}): Promise<NpmPackage> {
  const { signal, env, scripts = false, finish } = options;
  const layout = (directory: string): NpmPackage => ({
    directory,
    root: join(directory, 'node_modules', name),
    bin: join(directory, 'node_modules', '.bin'),
  });
  const fill = (cwd: string): Promise<void> =>
    announced(`Downloading ${name} ${version} from npm into ${cacheDirectory(env)} (once)`, async (onLine) => {
      const manifest = { private: true, dependencies: { [name]: version }, allowScripts: { [name]: scripts } };
      await writeFile(join(cwd, 'package.json'), JSON.stringify(manifest));
      await npm(['install', `--ignore-scripts=${!scripts}`, '--include=optional'], { cwd, env, signal, onLine });
      await finish?.(layout(cwd));
    });
  try {
    return layout(await cached(`npm-${name}-${version}${scripts ? '-scripts' : ''}`, fill, options));
  } catch (cause) {
    signal?.throwIfAborted();
    throw new ClawproofError('setup', `Could not install ${name} ${version}: ${messageOf(cause)}`, {
      hint: `Check that \`npm view ${name}@${version} version\` answers, and that ${cacheDirectory(env)} can be written.`,
      cause,
    });
  }
}

/** The prefix of a conda-forge package such as `postgresql=17`, fetched on first use. Its programs are in `bin`. */
export async function ensureCondaPackage(spec: string, options: SetupOptions = {}): Promise<string> {
  try {
    return await condaPrefix(spec, options);
  } catch (cause) {
    options.signal?.throwIfAborted();
    throw new ClawproofError('setup', `Could not install ${spec} from conda-forge: ${messageOf(cause)}`, {
      hint: `Check that \`micromamba search -c conda-forge '${spec}'\` answers.`,
      cause,
    });
  }
}

/** The path of a program: the one on PATH, else conda-forge's. `name` is its package there, and in distributions. */
export async function ensureProgram(program: string, name: string, options: SetupOptions = {}): Promise<string> {
  try {
    return findOnPath(program, options.env)[0] ?? join(await condaPrefix(name, options), 'bin', program);
  } catch (cause) {
    options.signal?.throwIfAborted();
    throw new ClawproofError('setup', `${name} is not installed, and could not be fetched: ${messageOf(cause)}`, {
      hint: installHint(name),
      cause,
    });
  }
}
