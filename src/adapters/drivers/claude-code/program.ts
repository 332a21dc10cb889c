import { dirname, join } from 'node:path';
import { PROGRAMS } from '../../../sandbox/inside/messages.ts';
import type { Mount } from '../../../sandbox/sandbox.ts';
import { ensureNpmPackage, ensureProgram, type SetupOptions } from '../../../setup/packages.ts';

export const PINNED_CLAUDE_CODE = '2.1.358';

/** Where a sandbox with these mounts finds the program. It is on the default `PATH`. */
export const CLAUDE = `${PROGRAMS}/claude`;

/** Shows Claude Code's self-contained Linux program to a sandbox. It is fetched into the cache on first use. */
export async function claudeCodeMounts(options: SetupOptions = {}): Promise<Mount[]> {
  const { root } = await ensureNpmPackage(
    `@anthropic-ai/claude-code-linux-${process.arch}`,
    PINNED_CLAUDE_CODE,
    options,
  );
  return [{ host: join(root, 'claude'), path: CLAUDE }];
}

/** Shows socat, which Claude Code's own sandbox needs besides bubblewrap. The system's is visible already. */
export async function socatMounts(options: SetupOptions = {}): Promise<Mount[]> {
  const socat = await ensureProgram('socat', 'socat', options);
  if (socat.startsWith('/usr/')) return [];
  // It looks for its libraries in `../lib`.
  return [
    { host: socat, path: `${PROGRAMS}/socat` },
    { host: join(dirname(socat), '../lib'), path: join(PROGRAMS, '../lib') },
  ];
}
