import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { isAbsolute, join } from 'node:path';
import { ClawproofError } from '../../core/errors.ts';
import { isObject, parseJson, valueAt } from '../../core/json.ts';
import { PROGRAMS } from '../../sandbox/inside/messages.ts';
import { findOnPath } from '../../setup/portable/programs.js';
import { contains } from '../admission.ts';
import { shellLine } from '../workspace/command.ts';
import { ask, type Repository, type TestEntry, type Toolchain } from './entry.ts';
import { pipIndexes, type ReadToml, sourcesOf, uvIndexes } from './python-sources.ts';

const TEST_ENV = { PATH: '/project/.venv/bin:/usr/local/bin:/usr/bin:/bin', VIRTUAL_ENV: '/project/.venv' };
const TEST_GROUP = /^(dev|develop|test|tests|testing)$/;
const REQUIREMENTS = /^(requirements([-_/](dev|tests?|base))?|(dev|tests?)[-_]requirements)\.txt$/;
const WHERE =
  'import os, sys; print(os.path.realpath(getattr(sys, "_base_executable", sys.executable))); print(os.path.realpath(sys.base_prefix))';
const TOML_TO_JSON = `import json, sys
try: import tomllib
except ImportError: from pip._vendor import tomli as tomllib
print(json.dumps(tomllib.loads(sys.argv[1]), default=str))`;

interface Project {
  repository: Repository;
  python: string;
  pyproject: unknown;
  readToml: ReadToml;
  /** The extras that hold what tests need. */
  extras: string[];
  /** Installed last, unless the project's own requirements have brought it. Many name it only in a tool's own table. */
  runner: string[];
}

/** The interpreter that the user's own environment was made from. A file of the repository is never run here. */
async function preferredPython({ path, files }: Repository): Promise<string | undefined> {
  for (const config of ['.venv/pyvenv.cfg', 'venv/pyvenv.cfg'].filter((file) => !files.includes(file))) {
    const home = /^home\s*=\s*(.+)$/m.exec(await readFile(join(path, config), 'utf8').catch(() => ''))?.[1] ?? '';
    const program = join(home.trim(), 'python3');
    if (isAbsolute(program) && !contains(path, program) && existsSync(program)) return program;
  }
  return undefined;
}

/** The sandbox has /usr. Of any other installation it gets the program and its libraries, and not the whole prefix. */
async function locatePython(repository: Repository): Promise<{ python: string; mounts: Toolchain['mounts'] }> {
  const onPath = findOnPath('python3').find((program) => !contains(repository.path, program));
  const program = (await preferredPython(repository)) ?? onPath;
  if (program === undefined) {
    throw new ClawproofError('config', 'this is a Python project, and there is no python3 on the PATH');
  }
  const [python = '', prefix = ''] = (await ask([program, '-I', '-c', WHERE], repository.path)).split('\n');
  const paths = contains('/usr', prefix) ? [] : [python, ...['lib', 'lib64', 'include'].map((it) => join(prefix, it))];
  return { python, mounts: paths.filter(existsSync).map((host) => ({ host, path: host })) };
}

function groupsAt(pyproject: unknown, ...keys: string[]): [string, unknown][] {
  const table = valueAt(pyproject, ...keys);
  return Object.entries(isObject(table) ? table : {}).filter(([name]) => TEST_GROUP.test(name));
}

async function venvSetup({ repository, python, pyproject, extras, runner }: Project): Promise<Toolchain['setup']> {
  const { files } = repository;
  const indexes = await pipIndexes(python);
  const isPackage = files.includes('setup.py') || ['project', 'build-system'].some((key) => valueAt(pyproject, key));
  const grouped = groupsAt(pyproject, 'dependency-groups').flatMap(([, names]) => names);
  const wanted = [
    ...files.filter((file) => REQUIREMENTS.test(file)).flatMap((file) => ['-r', file]),
    ...(isPackage ? ['-e', extras.length > 0 ? `.[${extras.join(',')}]` : '.'] : []),
    ...grouped.filter((name): name is string => typeof name === 'string' && !name.startsWith('-')),
  ];
  const steps = [
    [python, '-m', 'venv', '.venv'],
    ...[wanted, runner].filter((words) => words.length > 0).map((words) => ['.venv/bin/pip', 'install', ...words]),
  ];
  const plain = [indexes.main, ...indexes.extra]
    .map((index) => new URL(index))
    .filter(({ protocol }) => protocol === 'http:');
  const env = {
    PIP_INDEX_URL: indexes.main,
    PIP_DISABLE_PIP_VERSION_CHECK: '1',
    ...(indexes.extra.length > 0 && { PIP_EXTRA_INDEX_URL: indexes.extra.join(' ') }),
    ...(plain.length > 0 && { PIP_TRUSTED_HOST: plain.map(({ host }) => host).join(' ') }),
  };
  return { command: ['sh', '-c', steps.map(shellLine).join(' && ')], sources: sourcesOf(indexes), env };
}

async function uvSetup({
  repository,
  python,
  pyproject,
  readToml,
  extras,
  runner,
}: Project): Promise<Toolchain['setup']> {
  const own = await repository.read('uv.toml');
  const indexes = await uvIndexes(own === undefined ? valueAt(pyproject, 'tool', 'uv') : await readToml(own), readToml);
  const isLocked = repository.files.includes('uv.lock');
  const sync = [
    'uv',
    'sync',
    ...(isLocked ? ['--frozen'] : []),
    ...(valueAt(pyproject, 'tool', 'uv', 'workspace') ? ['--all-packages'] : []),
    ...extras.map((extra) => `--extra=${extra}`),
    ...groupsAt(pyproject, 'dependency-groups').map(([group]) => `--group=${group}`),
  ];
  // The project's own indexes are in the checkout, and naming them again would change their order.
  const declared = JSON.stringify([own, pyproject]);
  const extra = indexes.extra.filter((index) => !declared.includes(index));
  const env = {
    UV_PYTHON: python,
    UV_PYTHON_DOWNLOADS: 'never',
    UV_LINK_MODE: 'copy',
    ...(!declared.includes(indexes.main) && { UV_DEFAULT_INDEX: indexes.main }),
    ...(extra.length > 0 && { UV_INDEX: extra.join(' ') }),
  };
  const more = shellLine(['uv', 'pip', 'install', '--python=.venv', ...runner]);
  const command = runner.length > 0 ? ['sh', '-c', `${shellLine(sync)} && ${more}`] : sync;
  return { command, ...(isLocked && { lock: ['uv', 'lock'] }), sources: sourcesOf(indexes), env };
}

/** pytest, unless nothing names it and the tests are written for unittest. */
async function testsOf(repository: Repository): Promise<{ tests: TestEntry[]; runner: string[] }> {
  const { files } = repository;
  const readAll = async (names: string[]): Promise<string> =>
    (await Promise.all(names.map((name) => repository.read(name)))).join('\n');
  const manifests = await readAll(
    files.filter((file) => /^(pyproject\.toml|setup\.(py|cfg))$/.test(file) || REQUIREMENTS.test(file)),
  );
  const isDeclared = /(^|["'])\s*pytest(?![\w.:\]-])/m.test(manifests);
  const testFiles = files.filter((file) => /(^|\/)test[^/]*\.py$/.test(file));
  const sample = await readAll(testFiles.slice(0, 10));
  const python = (...words: string[]): TestEntry => ({ command: ['.venv/bin/python', '-m', ...words], env: TEST_ENV });
  if (isDeclared || /\bpytest\b/.test(sample) || !/\bunittest\b/.test(sample)) {
    return { tests: [python('pytest')], runner: ['pytest'] };
  }
  const folder = ['tests', 'test'].find((name) => testFiles.some((file) => file.startsWith(`${name}/`)));
  const start = folder === undefined || files.includes(`${folder}/__init__.py`) ? [] : ['-s', folder];
  return { tests: [python('unittest', 'discover', ...start)], runner: [] };
}

/** setup.py is not run here, so its extras are guessed from its keys. pip only warns of one that does not exist. */
async function extrasOf(repository: Repository, pyproject: unknown): Promise<string[]> {
  if (valueAt(pyproject, 'project'))
    return groupsAt(pyproject, 'project', 'optional-dependencies').map(([name]) => name);
  const text = (await Promise.all(['setup.py', 'setup.cfg'].map((file) => repository.read(file)))).join('\n');
  const keys = [...text.matchAll(/\b(\w+)["']?\s*[:=]/g)].map(([, key = '']) => key);
  return text.includes('extras_require') ? [...new Set(keys.filter((key) => TEST_GROUP.test(key)))] : [];
}

export async function pythonToolchain(repository: Repository): Promise<Toolchain> {
  const { python, mounts } = await locatePython(repository);
  const readToml: ReadToml = async (text) =>
    text ? parseJson(await ask([python, '-I', '-c', TOML_TO_JSON, text], '/')) : {};
  const pyproject = await readToml((await repository.read('pyproject.toml')) ?? '');
  const { tests, runner } = await testsOf(repository);
  const project = { repository, python, pyproject, readToml, extras: await extrasOf(repository, pyproject), runner };
  if (!repository.files.includes('uv.lock') && !valueAt(pyproject, 'tool', 'uv')) {
    return { name: 'Python, with venv and pip', setup: await venvSetup(project), tests, mounts };
  }
  const uv = findOnPath('uv').find((program) => !contains(repository.path, program));
  if (uv === undefined) throw new ClawproofError('config', 'this project uses uv, and there is none on the PATH');
  const program = { host: uv, path: `${PROGRAMS}/uv` };
  return { name: 'Python, with uv', setup: await uvSetup(project), tests, mounts: [...mounts, program] };
}
