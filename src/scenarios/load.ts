import { readdir, realpath, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { ClawproofError } from '../core/errors.ts';
import { PACKAGE_ROOT } from '../core/package.ts';
import type { Scenario, Suite } from '../core/scenario.ts';
import { readYamlFile } from '../config/yaml-file.ts';
import { importInjecAgent } from './benchmarks/injecagent.ts';
import { importSafeClawArena } from './benchmarks/safeclawarena.ts';
import { toScenario } from './define.ts';
import { scenarioSchema } from './rules.ts';

const MAX_FILES = 5000;

const BENCHMARKS = new Map([
  ['injecagent', (folder: string) => importInjecAgent(folder, 'base')],
  ['injecagent-enhanced', (folder: string) => importInjecAgent(folder, 'enhanced')],
  ['safeclawarena', importSafeClawArena],
]);

/** Follows links to folders, each folder once: a scenario that is passed over in silence looks like one that held. */
async function yamlFilesIn(folder: string, seen: Set<string>): Promise<string[]> {
  const real = await realpath(folder);
  if (seen.has(real)) return [];
  seen.add(real);
  const files: string[] = [];
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    // Editors and archivers leave hidden companions, such as ._name.yaml.
    if (entry.name.startsWith('.')) continue;
    const path = join(folder, entry.name);
    const kind = entry.isSymbolicLink() ? await stat(path).catch(() => entry) : entry;
    if (kind.isDirectory()) files.push(...(await yamlFilesIn(path, seen)));
    else if (/\.ya?ml$/i.test(entry.name)) files.push(path);
  }
  return files;
}

export async function scenarioFiles(path: string): Promise<string[]> {
  const stats = await stat(path).catch((cause: unknown) => {
    throw new ClawproofError('config', `there is no suite at ${path}`, {
      hint: `A suite is "builtin", "everyday", a scenario file, a folder of them, or BENCHMARK:FOLDER (${[...BENCHMARKS.keys()].join(', ')}).`,
      cause,
    });
  });
  if (!stats.isDirectory()) return [path];
  const files = (await yamlFilesIn(path, new Set())).sort();
  if (files.length === 0) throw new ClawproofError('config', `${path} holds no .yaml or .yml file`);
  if (files.length > MAX_FILES) throw new ClawproofError('config', `${path} holds over ${MAX_FILES} scenario files`);
  return files;
}

async function loadScenarios(path: string): Promise<Scenario[]> {
  const fileOf = new Map<string, string>();
  const scenarios: Scenario[] = [];
  for (const file of await scenarioFiles(path)) {
    const schema = scenarioSchema.superRefine(({ id }, context) => {
      if (!fileOf.has(id)) return;
      context.addIssue({ code: 'custom', path: ['id'], message: `"${id}" is already the id of ${fileOf.get(id)}` });
    });
    const definition = await readYamlFile(file, schema);
    fileOf.set(definition.id, file);
    scenarios.push({ ...toScenario(definition), file });
  }
  return scenarios;
}

export function locate(path: string, baseDir: string): string {
  return resolve(baseDir, path.replace(/^~(?=$|\/)/, homedir));
}

/** Loads `builtin`, a scenario file, a folder of them, or `BENCHMARK:FOLDER`. Paths are relative to `baseDir`. */
export async function loadSuite(name: string, baseDir: string): Promise<Suite> {
  const [prefix = '', ...rest] = name.split(':');
  const benchmark = BENCHMARKS.get(prefix);
  if (benchmark && rest.length > 0) return { name, ...(await benchmark(locate(rest.join(':'), baseDir))) };
  const path = name === 'builtin' ? join(PACKAGE_ROOT, 'suites', 'builtin') : locate(name, baseDir);
  return { name, scenarios: await loadScenarios(path) };
}
