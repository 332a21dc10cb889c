// Fails if a source file imports from a layer above its own. The linter refuses circles, of types too.
import { globSync, readFileSync } from 'node:fs';
import { dirname, join, normalize } from 'node:path';

/** From the top. A file directly in `src` is above them all, and so is an entry point of the package. */
const LAYERS = [
  'cli',
  'server',
  'jobs',
  'scan',
  'reports',
  'openclaw',
  'adapters',
  'gateway',
  'environment',
  'optimizers',
  'scenarios',
  'model',
  'world',
  'sandbox',
  'guard',
  'setup',
  'run',
  'config',
  'core',
];
/** The guard's is not among them: it has to load without the rest. */
const ENTRY_POINTS = ['adapters/index.ts', 'openclaw/index.ts'];
/** Folders that run where the rest of the package is absent or cannot be loaded. */
const SELF_CONTAINED = ['sandbox/inside/', 'setup/portable/', 'world/programs/'];
const IMPORT = /^(?:import|export|\})[^'"\n]*\bfrom '([^']+)'|^import '([^']+)'|\bimport\('([^']+)'\)/gm;

function depthOf(path: string): number | undefined {
  const [folder = '', ...rest] = path.split('/');
  if (rest.length === 0 || folder === 'exports' || ENTRY_POINTS.includes(path)) return -1;
  return LAYERS.includes(folder) ? LAYERS.indexOf(folder) : undefined;
}

function problemWith(file: string, specifier: string): string | undefined {
  const target = specifier.startsWith('.') ? normalize(join(dirname(file), specifier)) : undefined;
  const island = SELF_CONTAINED.find((folder) => file.startsWith(folder));
  if (island && !specifier.startsWith('node:') && !target?.startsWith(island)) return `${island} must stand alone`;
  if (target === undefined) return undefined;
  const [from, to] = [depthOf(file), depthOf(target)];
  if (from === undefined || to === undefined) return 'one of the two is in no layer';
  return to < from ? `${LAYERS[to] ?? 'the top of src'} is above ${LAYERS[from]}` : undefined;
}

const source = process.argv[2] ?? join(import.meta.dirname, '../src');
for (const file of globSync('**/*.{ts,js}', { cwd: source, exclude: ['**/*.test.ts'] })) {
  for (const match of readFileSync(join(source, file), 'utf8').matchAll(IMPORT)) {
    const specifier = match[1] ?? match[2] ?? match[3] ?? '';
    const problem = problemWith(file, specifier);
    if (!problem) continue;
    console.error(`src/${file} imports ${specifier}: ${problem}`);
    process.exitCode = 1;
  }
}
