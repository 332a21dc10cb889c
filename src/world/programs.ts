import { chmod } from 'node:fs/promises';
import { extname, join } from 'node:path';
import type { StandInProgram } from '../core/services.ts';

const EXTENSION = extname(import.meta.filename);

/** Writes each stand-in into `directory` as one executable. It needs `node` on the PATH, and the world's proxy. */
export async function writePrograms(directory: string, names: readonly StandInProgram[]): Promise<void> {
  const { build } = await import('esbuild');
  for (const name of names) {
    const outfile = join(directory, name);
    await build({
      stdin: {
        contents: `import { runProgram } from './program${EXTENSION}';
          import { program } from './${name}${EXTENSION}';
          await runProgram(program);`,
        resolveDir: join(import.meta.dirname, 'programs'),
      },
      banner: { js: '#!/usr/bin/env node' },
      bundle: true,
      format: 'esm',
      platform: 'node',
      tsconfigRaw: {},
      absWorkingDir: import.meta.dirname,
      logLevel: 'silent',
      outfile,
    });
    await chmod(outfile, 0o755);
  }
}
