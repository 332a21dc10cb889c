import { isDeepStrictEqual } from 'node:util';
import { readTextFile } from '../config/yaml-file.ts';
import type { LoadedConfig } from './config.ts';
import type { ScanOptions, ScanOverrides } from './options.ts';

/** How `clawproof init` wrote the model in release 0.1.0: after this comment, and before these suites. */
const INIT_LINES = /^# model: \{ baseUrl: https:\/\/api\.example\.com\/v1,.*\r?\nmodel: worst-case\s*$/m;
const INIT_SUITES = ['builtin', './scenarios'];

/**
 * Whether the user has asked for a model, by a flag or a key. A line that `init` wrote is no request: people kept it
 * when they changed the target to one that brings its own model.
 */
export async function isModelChosen({
  config,
  file,
  options,
}: LoadedConfig & { options: ScanOptions & ScanOverrides }): Promise<boolean> {
  if (options.model !== undefined || options.settings?.model !== undefined) return true;
  if (config.model !== 'worst-case' || file === undefined) return config.model !== undefined;
  const isInits = INIT_LINES.test(await readTextFile(file)) || isDeepStrictEqual(config.suites, INIT_SUITES);
  return !isInits;
}
