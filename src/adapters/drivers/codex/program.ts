import { join } from 'node:path';
import type { Mount } from '../../../sandbox/sandbox.ts';
import { ensureNpmPackage, type SetupOptions } from '../../../setup/packages.ts';

export const PINNED_CODEX = '0.177.3';

const FOLDER = '/run/codex';

/** Where a sandbox with these mounts finds the program. */
export const CODEX = `${FOLDER}/bin/codex`;

/** Shows Codex's Linux program to a sandbox, with the helpers beside it. It is fetched into the cache on first use. */
export async function codexMounts(options: SetupOptions = {}): Promise<Mount[]> {
  const { root } = await ensureNpmPackage('@openai/codex', `${PINNED_CODEX}-linux-${process.arch}`, options);
  const machine = process.arch === 'arm64' ? 'aarch64' : 'x86_64';
  return [{ host: join(root, 'vendor', `${machine}-unknown-linux-musl`), path: FOLDER }];
}
