import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { messageOf } from '../../core/errors.ts';
import { mergePatch, valueAt } from '../../core/json.ts';
import { VERSION } from '../../core/package.ts';
import { cacheDirectory } from '../../setup/portable/cache.js';
import { maskConfig } from './masked-config.ts';
import { type MigratorOptions, type NextMigrator, startMigrator } from './migrator.ts';
import type { UserConfig } from './user-config.ts';

export interface MigrationOptions extends MigratorOptions {
  next?: NextMigrator | undefined;
}

/**
 * The configuration as OpenClaw's own migration leaves it, which is what its gateway would run. The user's files are not
 * changed, and no credential enters the sandbox. Where the migration cannot be run, `migration.failure` says why.
 */
export async function migrateConfig(user: UserConfig, options: MigrationOptions): Promise<UserConfig> {
  if (user.migration) return user;
  options.next?.expect(options);
  const written = user.config;
  const unchanged = (failure?: string): UserConfig => ({ ...user, migration: { written, changes: [], failure } });
  const masked = await maskConfig(user);
  // These paths lead nowhere in the sandbox, and OpenClaw migrates no channel while one of them cannot be read.
  const paths = valueAt(written, 'plugins', 'load', 'paths');
  const input = JSON.stringify(
    paths ? mergePatch(masked.config, { plugins: { load: { paths: null } } }) : masked.config,
  );
  const digest = createHash('sha256').update(`${VERSION} ${options.install.version} ${input}`).digest('hex');
  const knownCurrent = join(cacheDirectory(), 'current-configs', digest);
  if (existsSync(knownCurrent)) return unchanged();
  try {
    await using migrator = (await options.next?.take()) ?? (await startMigrator(options));
    const { config, changes } = await migrator.migrate(input, options.signal);
    if (!config) return await remember(knownCurrent).then(() => unchanged());
    const migrated = masked.unmask(config);
    return {
      ...user,
      config: paths ? mergePatch(migrated, { plugins: { load: { paths } } }) : migrated,
      migration: { written, changes },
    };
  } catch (error) {
    options.signal?.throwIfAborted();
    return unchanged(messageOf(error));
  }
}

export function isOutdated(user: UserConfig | undefined): boolean {
  return (user?.migration?.changes.length ?? 0) > 0;
}

/** A cache that cannot be written only costs the next scan the same check. */
async function remember(file: string): Promise<void> {
  await mkdir(dirname(file), { recursive: true })
    .then(() => writeFile(file, ''))
    .catch(() => {});
}
