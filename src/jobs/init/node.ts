import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { ClawproofError } from '../../core/errors.ts';
import { isObject, type JsonObject, parseJson, valueAt } from '../../core/json.ts';
import { findOnPath } from '../../setup/portable/programs.js';
import { shellLine } from '../workspace/command.ts';
import { ask, type Repository, type Toolchain, withoutCredentials } from './entry.ts';

/** The history is read-only, and a job has no use for Git hooks. */
const SETUP_ENV = { HUSKY: '0' };
/** Where a set-up puts pnpm, so that the project's scripts can call it too. */
const PNPM_PREFIX = '.clawproof-pnpm';
const PNPM_MOUNT = '/opt/pnpm';
const PNPM_PATH = `/project/${PNPM_PREFIX}/node_modules/.bin:/run/node/bin:/usr/local/bin:/usr/bin:/bin`;
/** pnpm would otherwise fetch the version that package.json names, which tests cannot. */
const PNPM_ENV = { npm_config_manage_package_manager_versions: 'false', pnpm_config_pm_on_fail: 'ignore' };

/** The default registry and those of scopes, by npm's name for each setting. pnpm reads the same files. */
async function registries({ path }: Repository): Promise<Map<string, string>> {
  const settings = parseJson(await ask(['npm', 'config', 'list', '--json', '--workspaces=false'], path));
  const found = Object.entries(isObject(settings) ? settings : {}).flatMap(([key, value]) => {
    const url = /^(@[\w.-]+:)?registry$/.test(key) ? withoutCredentials(String(value)) : undefined;
    return url === undefined ? [] : [[key, url] as const];
  });
  if (found.some(([key]) => key === 'registry')) return new Map(found);
  const hint =
    'A set-up is given no login. Name a registry that needs none in npm_config_registry, or write the entry by hand.';
  throw new ClawproofError('config', 'npm does not show its registry, as happens when the address holds a password', {
    hint,
  });
}

/** How pnpm gets into the sandbox: the user's own is mounted, or else the set-up fetches it. `prepare` is a shell line. */
function locatePnpm(manifest: JsonObject, flags: string[]): { prepare: string; mounts: Toolchain['mounts'] } {
  const [program] = process.platform === 'linux' ? findOnPath('pnpm').map((path) => realpathSync(path)) : [];
  const root =
    program &&
    [dirname(program), dirname(dirname(program))].find(
      (it) => basename(it) === 'pnpm' && existsSync(join(it, 'package.json')),
    );
  if (program && root) {
    const bin = `${PNPM_PREFIX}/node_modules/.bin`;
    const prepare = `mkdir -p ${bin} && ln -s ${PNPM_MOUNT}${program.slice(root.length)} ${bin}/pnpm`;
    return { prepare, mounts: [{ host: root, path: PNPM_MOUNT }] };
  }
  const version = /^pnpm@([\w.-]+)/.exec(String(manifest.packageManager))?.[1] ?? 'latest';
  const words = ['npm', 'install', '--prefix', PNPM_PREFIX, '--no-audit', '--no-fund', ...flags, `pnpm@${version}`];
  return { prepare: shellLine(words), mounts: [] };
}

function pnpmSetup(
  manifest: JsonObject,
  flags: string[],
  isLocked: boolean,
): Pick<Toolchain, 'mounts'> & Record<'command' | 'lock', string[]> {
  const { prepare, mounts } = locatePnpm(manifest, flags);
  const install = (...more: string[]): string[] => [
    'sh',
    '-c',
    `${prepare} && ${shellLine(['pnpm', 'install', '--store-dir=/tmp/store', ...flags, ...more])}`,
  ];
  return {
    command: install(isLocked ? '--frozen-lockfile' : '--no-frozen-lockfile'),
    lock: install('--lockfile-only', '--no-frozen-lockfile', '--ignore-scripts'),
    mounts,
  };
}

/** `inEach` is the words that run a script in each package of a workspace, where the repository is one. */
function testCommands(manifest: JsonObject, inEach: string[] | undefined): string[][] {
  const [own, ownBuild] = ['test', 'build'].map((name) => valueAt(manifest, 'scripts', name));
  const hasScript = typeof own === 'string' && !own.includes('no test specified');
  const tests = hasScript ? [['npm', 'test']] : [...(inEach ? [[...inEach, 'test']] : []), ['node', '--test']];
  const build = ownBuild ? ['npm', 'run', 'build'] : inEach && [...inEach, 'build'];
  // Tests that load a build see a change only if they make that build first.
  return tests.flatMap((test) => (build ? [test, ['sh', '-c', `${shellLine(build)} && ${shellLine(test)}`]] : [test]));
}

export async function nodeToolchain(repository: Repository): Promise<Toolchain> {
  const has = (file: string): boolean => repository.files.includes(file);
  const manifest = parseJson((await repository.read('package.json')) ?? '');
  if (!isObject(manifest)) throw new ClawproofError('config', 'the committed package.json is not a JSON object');
  const named = await registries(repository);
  const flags = [...named].map(([key, url]) => `--${key}=${url}`);
  const sources = [...new Set(named.values())];

  if (has('pnpm-lock.yaml') || has('pnpm-workspace.yaml') || String(manifest.packageManager).startsWith('pnpm@')) {
    const { mounts, ...steps } = pnpmSetup(manifest, flags, has('pnpm-lock.yaml'));
    const env = { PATH: PNPM_PATH, ...PNPM_ENV };
    const setup = { ...steps, sources, env: { ...SETUP_ENV, ...env } };
    const inEach = has('pnpm-workspace.yaml') ? ['pnpm', '--recursive', '--if-present', 'run'] : undefined;
    const commands = testCommands(manifest, inEach);
    return { name: 'Node, with pnpm', setup, mounts, tests: commands.map((command) => ({ command, env })) };
  }
  const npm = (...words: string[]): string[] => [
    'npm',
    ...words,
    '--no-audit',
    '--no-fund',
    '--no-update-notifier',
    ...flags,
  ];
  const steps =
    has('package-lock.json') || has('npm-shrinkwrap.json')
      ? { command: npm('ci'), lock: npm('install', '--package-lock-only', '--ignore-scripts') }
      : { command: npm('install', '--no-package-lock') };
  const setup = { ...steps, sources, env: SETUP_ENV };
  const commands = testCommands(
    manifest,
    manifest.workspaces ? ['npm', '--workspaces', '--if-present', 'run'] : undefined,
  );
  return { name: 'Node, with npm', setup, mounts: [], tests: commands.map((command) => ({ command })) };
}
