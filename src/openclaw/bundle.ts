import { mkdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { BuildOptions } from 'esbuild';
import type { JsonObject } from '../core/json.ts';
import { PACKAGE_ROOT, VERSION } from '../core/package.ts';

const BUNDLING: BuildOptions = {
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node22',
  // The gateway supplies its own modules.
  external: ['openclaw'],
  // CommonJS packages call `require` for Node's modules, and an ES module has none.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module';\nconst require = requireFrom(import.meta.url);",
  },
  // The bundle's comments name each source by its path from here, so they hold no path of the user's.
  absWorkingDir: PACKAGE_ROOT,
  // A tsconfig.json of the project that installed Clawproof must not change the result.
  tsconfigRaw: {},
  logLevel: 'silent',
};

/** Paths of modules are absolute and have no extension, which is `.ts` in a clone and `.js` once installed. */
export interface PluginSource {
  /** Exports `createPlugin(settings)`, which returns the entry that OpenClaw expects. */
  module: string;
  /** Plain data, compiled into the plugin. */
  settings: object;
  /** The content of `openclaw.plugin.json`. */
  manifest: JsonObject & { id: string };
  /** Modules that run by themselves. Each is bundled beside the plugin, as `<key>.js`. */
  programs?: Record<string, string>;
}

/** Writes an OpenClaw plugin into `directory`, with all that it imports, so that it needs nothing outside. */
export async function bundlePlugin(directory: string, source: PluginSource): Promise<void> {
  const { module, settings, manifest, programs = {} } = source;
  const { build } = await import('esbuild');
  const json = (data: unknown): string => JSON.stringify(data, null, 2);
  const contents = `import { createPlugin } from ${json(module)};\nexport default createPlugin(${json(settings)});`;
  await mkdir(directory, { recursive: true });
  await build({ ...BUNDLING, stdin: { contents, resolveDir: PACKAGE_ROOT }, outfile: resolve(directory, 'index.js') });
  for (const [name, program] of Object.entries(programs))
    await build({ ...BUNDLING, entryPoints: [program], outfile: resolve(directory, `${name}.js`) });
  const description = { name: manifest.id, version: VERSION, type: 'module', openclaw: { extensions: ['./index.js'] } };
  await writeFile(join(directory, 'package.json'), `${json(description)}\n`);
  await writeFile(join(directory, 'openclaw.plugin.json'), `${json(manifest)}\n`);
}
