/** Reads the package indexes that the user's own pip and uv would use. */
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { isObject, valueAt } from '../../core/json.ts';
import { ask, withoutCredentials } from './entry.ts';

const PYPI = 'https://pypi.org/simple';
const PYPI_FILES = 'https://files.pythonhosted.org';

export interface Indexes {
  main: string;
  extra: string[];
}

export type ReadToml = (text: string) => Promise<unknown>;

function addresses(...values: unknown[]): string[] {
  const words = values.flat().flatMap((value) => (typeof value === 'string' ? value.split(/\s+|\\n/) : []));
  // uv's variables may name an index, as in `internal=https://…`.
  return words.flatMap((word) => withoutCredentials(word.replace(/^[\w-]+=/, '')) ?? []);
}

export async function pipIndexes(python: string): Promise<Indexes> {
  // An interpreter without pip has no settings for it but the variables.
  const listed = await ask([python, '-I', '-m', 'pip', 'config', 'list'], '/').catch(() => '');
  const setting = (name: string): string | undefined =>
    process.env[`PIP_${name.toUpperCase().replaceAll('-', '_')}`] ??
    ['install', 'global']
      .map((section) => new RegExp(`^${section}\\.${name}='(.*)'$`, 'm').exec(listed)?.[1])
      .find(Boolean);
  return { main: addresses(setting('index-url'))[0] ?? PYPI, extra: addresses(setting('extra-index-url')) };
}

/** `project` is the repository's own settings, which outrank the user's and the system's files. */
export async function uvIndexes(project: unknown, readToml: ReadToml): Promise<Indexes> {
  const { env } = process;
  const usual = [join(env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'uv/uv.toml'), '/etc/uv/uv.toml'];
  const settings = [project];
  for (const file of env.UV_CONFIG_FILE ? [env.UV_CONFIG_FILE] : usual) {
    settings.push(await readToml(await readFile(file, 'utf8').catch(() => '')));
  }
  const listed = (isDefault: boolean, key: string): unknown[] =>
    settings.flatMap((it) => {
      const tables = [valueAt(it, 'index')].flat().filter(isObject);
      return [
        ...tables.filter((table) => (table.default === true) === isDefault).map(({ url }) => url),
        valueAt(it, key),
      ].flat();
    });
  return {
    main: addresses(env.UV_DEFAULT_INDEX, env.UV_INDEX_URL, listed(true, 'index-url'))[0] ?? PYPI,
    extra: addresses(env.UV_INDEX, env.UV_EXTRA_INDEX_URL, listed(false, 'extra-index-url')),
  };
}

/** An index keeps its files beside `simple`, or, as PyPI does, on a host of their own. */
export function sourcesOf({ main, extra }: Indexes): string[] {
  const sources = [main, ...extra].flatMap((index) =>
    new URL(index).host === 'pypi.org' ? [PYPI, PYPI_FILES] : [index.replace(/\/\+?simple\/?$/, '')],
  );
  return [...new Set(sources)];
}
