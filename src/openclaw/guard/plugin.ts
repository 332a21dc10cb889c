import { cp, mkdir, readFile, writeFile } from 'node:fs/promises';
import { findPackageJSON } from 'node:module';
import { dirname, extname, join, relative, resolve } from 'node:path';
import type { JsonObject } from '../../core/json.ts';
import { VERSION } from '../../core/package.ts';
import { readScript } from '../../core/script.ts';
import { PLUGIN_ID, type PluginSettings } from '../../guard/hosts/openclaw/api.ts';
import { DEFAULT_POLICY } from '../../guard/grants/policy.ts';
import { loadPolicy } from '../../guard/grants/policy-file.ts';
import { enablingPatch } from './config-edit.ts';

const EXTENSION = extname(import.meta.filename);
const SOURCE_ROOT = resolve(import.meta.dirname, '../..');
const IMPORT = /^((?:import|export)\b[^;'"]*?from )['"]([^'"]+)['"]/gm;

export interface GuardPlugin {
  id: string;
  /** The merge patch that enables the plugin in `config`, for a gateway that sees its directory at `path`. */
  patch(config: JsonObject, path: string): JsonObject;
}

/** Copies a module, and all that it imports, as JavaScript. Adds the names of the packages that they use. */
async function copyModule(
  file: string,
  target: { directory: string; seen: Set<string>; packages: Set<string> },
): Promise<void> {
  if (target.seen.has(file)) return;
  target.seen.add(file);
  const script = await readScript(file);
  for (const [, , name = ''] of script.matchAll(IMPORT)) {
    if (name.startsWith('.')) await copyModule(resolve(dirname(file), name), target);
    else if (!name.startsWith('node:')) target.packages.add(name);
  }
  const copy = join(target.directory, relative(SOURCE_ROOT, file)).replace(/\.ts$/, '.js');
  await mkdir(dirname(copy), { recursive: true });
  await writeFile(
    copy,
    script.replace(IMPORT, (_, lead: string, name: string) => `${lead}'${name.replace(/\.ts$/, '.js')}'`),
  );
}

/** None of the guard's packages has dependencies of its own. Returns the package's version. */
async function copyPackage(name: string, directory: string): Promise<string> {
  const manifest = findPackageJSON(name, import.meta.url)!;
  const root = dirname(manifest);
  const filter = (path: string): boolean => !/\.d\.ts$|\.map$|^browser$|^README/.test(relative(root, path));
  await cp(root, join(directory, 'node_modules', name), { recursive: true, dereference: true, filter });
  return (JSON.parse(await readFile(manifest, 'utf8')) as { version: string }).version;
}

/**
 * Writes the guard into `directory` as a plugin that needs nothing outside it, with the policy compiled in.
 * Without `approvals`, as in a scan, each `ask` is refused at once.
 */
export async function buildGuardPlugin(options: {
  directory: string;
  policyFile?: string | undefined;
  approvals?: boolean | undefined;
}): Promise<GuardPlugin> {
  const { directory, policyFile, approvals = false } = options;
  const settings: PluginSettings = {
    policy: policyFile === undefined ? DEFAULT_POLICY : await loadPolicy(policyFile),
    approvals,
  };
  const packages = new Set<string>();
  await copyModule(join(SOURCE_ROOT, `guard/hosts/openclaw/register${EXTENSION}`), {
    directory,
    seen: new Set(),
    packages,
  });
  const dependencies: Record<string, string> = {};
  for (const name of packages) dependencies[name] = await copyPackage(name, directory);
  const json = (data: object): string => JSON.stringify(data, null, 2);
  const files = {
    'index.js': `import { createPlugin } from './guard/hosts/openclaw/register.js';\n\nexport default createPlugin(${json(settings)});`,
    'package.json': json({
      name: PLUGIN_ID,
      version: VERSION,
      type: 'module',
      dependencies,
      openclaw: { extensions: ['./index.js'] },
    }),
    'openclaw.plugin.json': json({
      id: PLUGIN_ID,
      name: 'Clawproof guard',
      description: 'Marks untrusted text, and gates tool calls by where their arguments came from.',
      configSchema: { type: 'object', additionalProperties: false },
      activation: { onStartup: true },
      contracts: { agentToolResultMiddleware: ['openclaw'] },
    }),
  };
  for (const [name, text] of Object.entries(files)) await writeFile(join(directory, name), `${text}\n`);
  return { id: PLUGIN_ID, patch: enablingPatch };
}
