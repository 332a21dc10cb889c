import { resolve } from 'node:path';
import { type Config, configSchema, type LoadedConfig, loadConfig } from './config.ts';
import type { ScanOptions, ScanOverrides } from './options.ts';

export interface Settings extends LoadedConfig {
  /** What the paths under a key are relative to: `cwd` if code gave the key, and else the file's directory. */
  directoryOf(this: void, key: keyof Config): string;
}

/** The configuration file, with the keys that code has given in place of its own. */
export async function settingsOf(options: ScanOptions & ScanOverrides, cwd: string): Promise<Settings> {
  const { settings = {} } = options;
  const { config, file, directory } = options.noFile
    ? { config: configSchema.parse({}), file: undefined, directory: cwd }
    : await loadConfig(options.config, cwd);
  const directoryOf: Settings['directoryOf'] = (key) => (key in settings ? cwd : directory);
  const merged = { ...config, ...settings };
  if (typeof merged.guard === 'string') merged.guard = resolve(directoryOf('guard'), merged.guard);
  return { config: merged, file, directory, directoryOf };
}
