import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PROGRAMS } from './inside/messages.ts';

const TOP_LEVEL = ['/bin', '/sbin', '/lib', '/lib32', '/lib64', '/libx32'];
/** The parts of /usr where people keep settings and projects. */
const PRIVATE = ['/usr/etc', '/usr/home', '/usr/src', '/usr/local/etc', '/usr/local/src', '/usr/local/var'];
/** The parts of /etc that programs need in order to start, and that say nothing of the user. */
const SHARED_ETC =
  /^(alternatives|chromium\.d|fonts|ld\.so\.cache|ld-musl-.*|mime\.types|os-release|protocols|services|java.*)$/;
/** A program from one of these names its libraries by absolute path. */
const STORES = [['/nix/store'], ['Cellar', 'lib', 'opt'].map((name) => `/home/linuxbrew/.linuxbrew/${name}`)];
const NODE_PREFIX = '/run/node';
const BWRAP_PREFIX = '/run/bubblewrap';

const readOnly = (host: string, path = host): string[] => ['--ro-bind-try', host, path];

function storeOf(program: string): string[] | undefined {
  return STORES.find((paths) => paths.some((path) => program.startsWith(`${path}/`)));
}

/** Bubblewrap's arguments that show the system's programs, read-only. */
export function systemArguments(): string[] {
  const present = (path: string): boolean => existsSync(path);
  const isLink = (path: string): boolean => lstatSync(path).isSymbolicLink();
  return [
    ...readOnly('/usr'),
    ...TOP_LEVEL.filter(present).flatMap((path) =>
      isLink(path) ? ['--symlink', readlinkSync(path), path] : readOnly(path),
    ),
    ...PRIVATE.filter((path) => present(path) && !isLink(path)).flatMap((path) => [
      '--tmpfs',
      path,
      '--remount-ro',
      path,
    ]),
    ...readdirSync('/etc').flatMap((name) => (SHARED_ETC.test(name) ? readOnly(`/etc/${name}`) : [])),
  ];
}

/** Shows Node and its npm at a neutral path, and no more of their prefix, which may be a home directory. */
export function nodeArguments(execPath: string): { node: string; args: string[] } {
  const prefix = dirname(dirname(execPath));
  if (prefix === '/usr' || prefix === '/usr/local') return { node: execPath, args: [] };
  const store = storeOf(execPath);
  if (store) return { node: execPath, args: store.flatMap((path) => readOnly(path)) };
  const node = `${NODE_PREFIX}/bin/node`;
  const libraries = existsSync(join(prefix, 'conda-meta')) ? 'lib' : 'lib/node_modules/npm';
  const links = existsSync(join(prefix, 'lib/node_modules/npm')) ? ['npm', 'npx'] : [];
  return {
    node,
    args: [
      ...readOnly(execPath, node),
      ...readOnly(join(prefix, libraries), join(NODE_PREFIX, libraries)),
      ...links.flatMap((name) => [
        '--symlink',
        `../lib/node_modules/npm/bin/${name}-cli.js`,
        `${NODE_PREFIX}/bin/${name}`,
      ]),
    ],
  };
}

/** Puts our own `bwrap` on the sandbox's PATH, with the libraries that it brought along. */
export function bwrapArguments(bwrap: string): string[] {
  const program = realpathSync(bwrap);
  const prefix = dirname(dirname(program));
  return [
    readOnly(program, `${BWRAP_PREFIX}/bin/bwrap`),
    existsSync(join(prefix, 'conda-meta')) ? readOnly(join(prefix, 'lib'), `${BWRAP_PREFIX}/lib`) : [],
    storeOf(program)?.flatMap((path) => readOnly(path)) ?? [],
    ['--symlink', `${BWRAP_PREFIX}/bin/bwrap`, `${PROGRAMS}/bwrap`],
  ].flat();
}
