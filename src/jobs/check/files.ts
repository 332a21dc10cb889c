/** Which files are code, which of those are the project's own source, and the packages that they make up. */
import { posix } from 'node:path';
import type { Integration } from '../git/integration.ts';
import type { Inventory } from '../git/inventory.ts';

const CODE =
  /(?<!\.d)\.(py|pyx|[cm]?[jt]s|[jt]sx|vue|svelte|coffee|rb|sh|php|p[lm]|lua|r|jl|exs?|erl|clj[sc]?|go|rs|zig|nim|c|cc|cpp|h|hpp|java|kt|scala|groovy|cs|fs|swift|dart|hs|ml)$/i;
const SUPPORT_DIRECTORY =
  /(^|\/)(tests?|testing|specs?|e2e|__tests__|__mocks__|fixtures|examples?|docs?|bench(marks)?)\//;
const SUPPORT_FILE = /(^|\/)((tests?|conftest|setup|noxfile|test[_-][^/]*|\.[^/]*)|[^/]*[._-](test|spec|config))\.\w+$/;
const MANIFESTS = ['package.json', 'pyproject.toml', 'setup.py', 'Cargo.toml', 'go.mod'];

export function isCode(path: string): boolean {
  return CODE.test(path);
}

/** Whether all of these files are TypeScript that compiles to nothing, so that no test could load them. */
export async function holdOnlyTypes(integration: Integration, tree: string, paths: string[]): Promise<boolean> {
  if (!paths.every((path) => /\.[cm]?ts$/.test(path))) return false;
  const { transform } = await import('esbuild');
  const options = { loader: 'ts', minifyWhitespace: true, legalComments: 'none', logLevel: 'silent' } as const;
  for (const path of paths) {
    const compiled = await transform(await integration.read(tree, path), options).catch(() => undefined);
    if (!compiled || !['', 'export{};'].includes(compiled.code.trim())) return false;
  }
  return true;
}

/** Tests, examples and tools' settings. A broken test fails whether or not it sees the source, so it proves nothing. */
export function isSupport(path: string): boolean {
  return SUPPORT_DIRECTORY.test(path) || SUPPORT_FILE.test(path);
}

/** The directory that is installed or linked as one: a top-level Python package, or the nearest with a manifest. */
export function packageOf(path: string, files: Inventory): string {
  const parents: string[] = [];
  for (let parent = posix.dirname(path); parent !== '.'; parent = posix.dirname(parent)) parents.push(parent);
  const has = (parent: string, name: string): boolean => files.has(`${parent}/${name}`);
  const python =
    path.endsWith('.py') || !isCode(path) ? parents.findLast((parent) => has(parent, '__init__.py')) : undefined;
  return python ?? parents.find((parent) => MANIFESTS.some((name) => has(parent, name))) ?? '.';
}

/** The first few of some names, for a sentence. */
export function someOf(names: string[]): string {
  return names.slice(0, 5).join(', ') + (names.length > 5 ? ` and ${names.length - 5} more` : '');
}
