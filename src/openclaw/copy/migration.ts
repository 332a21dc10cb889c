import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { copyFile, mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, extname, join } from 'node:path';
import { z } from 'zod';
import { messageOf } from '../../core/errors.ts';
import { type JsonObject, mergePatch, valueAt } from '../../core/json.ts';
import { VERSION } from '../../core/package.ts';
import type { PlacedOpenClaw } from '../../sandbox/openclaw.ts';
import { outputOf } from '../../sandbox/output.ts';
import type { Runtime } from '../../sandbox/sandbox.ts';
import { cacheDirectory } from '../../setup/portable/cache.js';
import { HOME } from './agent-copy.ts';
import { maskConfig } from './masked-config.ts';
import type { UserConfig } from './user-config.ts';

const PROGRAM = `migrate${extname(import.meta.filename)}`;
const resultSchema = z.object({ config: z.record(z.string(), z.unknown()).optional(), changes: z.array(z.string()) });

export interface MigrationOptions {
  runtime: Runtime;
  install: PlacedOpenClaw;
  signal?: AbortSignal | undefined;
}

/**
 * The configuration as OpenClaw's own migration leaves it, which is what its gateway would run. The user's files are not
 * changed, and no credential enters the sandbox. Where the migration cannot be run, `migration.failure` says why.
 */
export async function migrateConfig(user: UserConfig, options: MigrationOptions): Promise<UserConfig> {
  if (user.migration) return user;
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
    const { config, changes } = await runMigration(input, options);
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

async function runMigration(
  input: string,
  { runtime, install, signal }: MigrationOptions,
): Promise<{ config?: JsonObject | undefined; changes: string[] }> {
  const home = { host: await mkdtemp(join(tmpdir(), 'clawproof-migration-')), path: HOME, writable: true };
  try {
    await copyFile(join(import.meta.dirname, 'inside', PROGRAM), join(home.host, PROGRAM));
    await writeFile(join(home.host, 'package.json'), '{"type":"module"}');
    await writeFile(join(home.host, 'written.json'), input);
    const cwd = runtime.pathOf(home);
    const command = ['node', PROGRAM, dirname(install.entry), 'written.json', 'migrated.json'];
    await outputOf(
      runtime,
      { command, env: { HOME: cwd, TMPDIR: cwd }, cwd, mounts: [...install.mounts, home] },
      signal,
    );
    return resultSchema.parse(JSON.parse(await readFile(join(home.host, 'migrated.json'), 'utf8')));
  } finally {
    await rm(home.host, { recursive: true, force: true });
  }
}
