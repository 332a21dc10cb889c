import { chmodSync, existsSync, mkdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import { seccompFilter } from '../../core/seccomp.ts';
import { entryAt, isWithin } from './paths.ts';
import type { View } from './view.ts';

/** What a command takes over from the environment that it would have had. */
const INHERITED = ['PATH', 'TERM', 'LANG', 'LC_ALL', 'LC_CTYPE', 'TZ', 'USER', 'LOGNAME', 'SHELL', 'NO_COLOR'];
const TOOLCHAIN_VARIABLES = ['NVM_DIR', 'PYENV_ROOT', 'JAVA_HOME', 'GOROOT', 'VIRTUAL_ENV', 'CONDA_PREFIX'];
/** Programs keep their caches in /tmp, and do not rewrite files that nobody asked them to. */
const DEFAULTS = {
  TMPDIR: '/tmp',
  XDG_CACHE_HOME: '/tmp/.cache',
  npm_config_cache: '/tmp/.cache/npm',
  npm_config_update_notifier: 'false',
  GIT_CONFIG_GLOBAL: '/run/gitconfig',
  GIT_OPTIONAL_LOCKS: '0',
  PYTHONDONTWRITEBYTECODE: '1',
};
const NAME_SERVICES = '/etc/nsswitch.conf';
const SYSTEM_PATH = '/usr/bin:/bin:/usr/sbin:/sbin:/run/current-system/sw/bin';

export interface WrapperSpec {
  /** An empty folder for this one command. */
  folder: string;
  bwrap: string;
  /** Whether the kernel allows a fresh /proc. If not, the command gets the gateway's, read-only. */
  freshProc: boolean;
  view: View;
  /** The real paths of the folders in which the command may try to write. */
  roots: readonly string[];
  /** Further arguments of bubblewrap's, after the mounts. */
  extra: readonly string[];
  /** The conversation's own /tmp. */
  tmp: string;
  shell: string;
  command: string;
  env: Record<string, string>;
  /** Stands for the owner's `~/.gitconfig`, so that a repository's own settings come before it. */
  gitSettings: string;
}

/** One word for a POSIX shell, whatever the text. */
export function quote(text: string): string {
  if (text.includes('\0')) throw new Error('a command cannot hold a NUL character');
  return `'${text.replaceAll("'", `'\\''`)}'`;
}

/**
 * Bubblewrap follows links when it makes a mount point, and an earlier command could have left one in its /tmp.
 * So whatever is mounted below /tmp gets an empty folder of its own, which no command can replace.
 */
function foldersBelowTmp({ view, roots, extra, tmp }: WrapperSpec): string[] {
  const below = [...view.args, ...roots, ...extra].filter((path) => path !== '/tmp' && isWithin('/tmp', path));
  return [...new Set(below.map((path) => path.split(sep)[2]!))].map((name) => {
    if (!entryAt(join(tmp, name))?.isDirectory()) rmSync(join(tmp, name), { force: true });
    mkdirSync(join(tmp, name), { recursive: true });
    return join('/tmp', name);
  });
}

/** Sends every lookup of a host's name to DNS, where it shows in the counters from which the model is told of the network. */
function nameServices({ folder, view }: WrapperSpec): string[] {
  const settings = existsSync(NAME_SERVICES) ? realpathSync(NAME_SERVICES) : undefined;
  if (settings === undefined || !view.shows(settings)) return [];
  writeFileSync(join(folder, 'nsswitch'), 'passwd: files\ngroup: files\nhosts: files dns\n');
  return ['--ro-bind', join(folder, 'nsswitch'), settings];
}

function sandboxArguments(spec: WrapperSpec): string[] {
  const { folder, view, roots } = spec;
  const belowTmp = foldersBelowTmp(spec);
  const covers = [...belowTmp, ...view.covers].filter((cover) => !roots.some((root) => isWithin(root, cover)));
  return [
    ['--unshare-user', '--unshare-pid', '--unshare-ipc', '--unshare-uts', '--unshare-cgroup-try', '--die-with-parent'],
    ['--uid', String(process.getuid?.()), '--gid', String(process.getgid?.()), '--cap-drop', 'ALL', '--clearenv'],
    ['--bind', spec.tmp, '/tmp', ...belowTmp.flatMap((path) => ['--tmpfs', path])],
    view.args,
    nameServices(spec),
    roots.flatMap((root, index) => ['--bind', join(folder, `merged${index}`), root]),
    ['--ro-bind', join(folder, 'gitconfig'), DEFAULTS.GIT_CONFIG_GLOBAL, ...spec.extra],
    // Root could write the kernel's settings through a writable /proc.
    spec.freshProc ? ['--proc', '/proc', '--remount-ro', '/proc'] : ['--ro-bind', '/proc', '/proc'],
    ['--dev', '/dev', ...[...covers, '/'].flatMap((path) => ['--remount-ro', path])],
  ].flat();
}

/**
 * Runs with the right to mount. It lays an overlay on each root, runs the command on those, and then keeps them
 * mounted until the gateway has reviewed what was written and has answered with `STATUS NOTICE`.
 * If the gateway ends first, `--die-with-parent` ends the wait.
 */
function script(spec: WrapperSpec): string {
  const words = (list: readonly string[]): string => list.map(quote).join(' ');
  const inherited = [...INHERITED, ...TOOLCHAIN_VARIABLES].map(
    (name) => `[ -z "\${${name}+set}" ] || set -- "$@" --setenv ${name} "$${name}"`,
  );
  const given = Object.entries({ ...DEFAULTS, ...spec.env }).flatMap((pair) => ['--setenv', ...pair]);
  // `volatile` spares a sync of the whole disk at the end.
  const mounts = spec.roots.map(
    (_, n) =>
      `mount -n -t overlay -o userxattr,volatile,lowerdir=lower${n},upperdir=upper${n},workdir=work${n} overlay merged${n} &&`,
  );
  // Process 1 ends only after all other processes have, so nothing can write during the review.
  const init = ['/bin/sh', '-c', '"$@"; exit', 'sh', spec.shell, '-c', spec.command];
  return [
    `set -- ${words(sandboxArguments(spec))}`,
    ...inherited,
    '[ -t 0 ] || set -- "$@" --new-session',
    `cd -P . && set -- "$@" --chdir "$PWD" && cd ${quote(spec.folder)} || exit 125`,
    `PATH=${SYSTEM_PATH}; echo $$ >pid`,
    ...mounts,
    `${quote(spec.bwrap)} "$@" ${words(given)} --seccomp 6 --json-status-fd 7 --as-pid-1 -- ${words(init)} 6<filter 7>status`,
    'status=$?; mkfifo answer || exit 125; exec 8<>answer; echo $status >ended',
    'IFS= read -r answer <&8 || exit 125',
    `[ -z "\${answer#* }" ] || printf '\\n%s\\n' "\${answer#* }"`,
    'exit "${answer%% *}"',
    '',
  ].join('\n');
}

/** Fills the command's folder. Returns the line that runs it in any shell, which holds none of the command's text. */
export function writeWrapper(spec: WrapperSpec): string {
  const at = (name: string): string => join(spec.folder, name);
  spec.roots.forEach((root, index) => {
    // The options of a mount cannot spell every path.
    symlinkSync(root, at(`lower${index}`));
    for (const name of ['upper', 'work', 'merged']) mkdirSync(at(`${name}${index}`));
    chmodSync(at(`upper${index}`), entryAt(root)?.mode ?? 0o700);
  });
  writeFileSync(at('filter'), seccompFilter({ closeHost: true }));
  writeFileSync(at('gitconfig'), spec.gitSettings);
  writeFileSync(at('run'), script(spec));
  const mounting = '--unshare-user --unshare-net --uid 0 --gid 0 --cap-add ALL --die-with-parent --dev-bind / /';
  return `exec ${quote(spec.bwrap)} ${mounting} /bin/sh ${quote(at('run'))}`;
}
