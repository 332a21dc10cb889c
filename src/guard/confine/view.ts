import { existsSync, readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { entryAt, isWithin } from './paths.ts';

/** Where homes, sockets, devices and services' data lie. Every other folder at the top is shown. */
const HIDDEN_TOP = new Set('boot dev home lost+found proc root run sys tmp var'.split(' '));
const ALSO_SHOWN = ['/home/linuxbrew', '/sys/devices/system/cpu', '/var/log', '/var/www', '/var/cache/fontconfig'];
/** Of the home's dot-folders, where programs keep their logins, only these are shown. */
const TOOLCHAINS = [
  '.asdf .bun .cargo .deno .fnm .fonts .linuxbrew .m2/repository .nix-profile .nvm .pyenv .rbenv .rustup .sdkman .volta',
  '.local/bin .local/lib .local/pipx .local/share/fnm .local/share/mise .local/share/pipx .local/share/pnpm .local/share/uv',
].flatMap((names) => names.split(' '));
/** Keys and logins within what is shown. Snap keeps each program's dot-files in `~/snap`. */
const HOME_SECRETS = ['.cargo/credentials', '.cargo/credentials.toml', 'snap'];
const SYSTEM_SECRETS = ['/etc/ssh', '/etc/ssl/private', '/etc/pki/tls/private', '/etc/letsencrypt'];
const READABLE_BY_ALL = 0o004;

export interface ViewOptions {
  home: string;
  /** The agent's settings and logins. */
  stateDir: string;
  /** Folders within `stateDir` that commands may read. */
  shared: readonly string[];
  /** The gateway's `PATH`. */
  path: string;
}

/** What a confined command sees of the machine, all of it read-only. */
export interface View {
  /** Bubblewrap's arguments. */
  args: string[];
  /** The empty folders that stand over hidden ones. They are made read-only once all is mounted within them. */
  covers: string[];
  shows(path: string): boolean;
}

function childrenOf(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
}

/** Each folder on the PATH, or the installation that it is the `bin` of, unless that holds more than programs. */
function programFolders({ home, stateDir, path }: ViewOptions): string[] {
  const tooWide = (folder: string): boolean =>
    [stateDir, join(home, '.local'), join(home, '.config'), '/run', '/tmp', '/var'].some((kept) =>
      isWithin(folder, kept),
    );
  return [dirname(process.execPath), ...path.split(delimiter)]
    .filter((folder) => isAbsolute(folder) && existsSync(folder))
    .map((folder) => realpathSync(folder))
    .map((folder) => {
      const prefix = dirname(folder);
      const isInstallation = basename(folder) === 'bin' && existsSync(join(prefix, 'lib'));
      return isInstallation && !tooWide(prefix) ? prefix : folder;
    })
    .filter((folder) => !tooWide(folder));
}

function systemSecrets(): string[] {
  const closed = childrenOf('/etc').filter((path) => ((entryAt(path)?.mode ?? 0) & READABLE_BY_ALL) === 0);
  return [...closed, ...SYSTEM_SECRETS];
}

/** Where the home's dot-files really are, for an owner who links them in from a folder such as `~/dotfiles`. */
function linkedDotFiles(home: string): string[] {
  const isSecret = (path: string): boolean =>
    basename(path).startsWith('.') && !TOOLCHAINS.some((name) => isWithin(path, join(home, name)));
  return [...childrenOf(home).filter(isSecret), ...childrenOf(join(home, '.config'))]
    .filter((path) => entryAt(path)?.isSymbolicLink() && existsSync(path))
    .map((path) => realpathSync(path));
}

/** `home` and `stateDir` are real paths. */
export function viewOf(options: ViewOptions): View {
  const { home, stateDir, shared } = options;
  const args: string[] = [];
  const covers: string[] = [];
  /** In the order of mounting, so the last one that holds a path decides on it. */
  const layers: { path: string; isShown: boolean }[] = [];
  const shows = (path: string): boolean => layers.findLast((layer) => isWithin(layer.path, path))?.isShown ?? false;
  const show = (path: string): void => {
    const entry = entryAt(path);
    if (!entry || shows(path) || entry.isFIFO()) return;
    args.push(...(entry.isSymbolicLink() ? ['--symlink', readlinkSync(path)] : ['--ro-bind-try', path]), path);
    layers.push({ path, isShown: true });
  };
  const hide = (path: string): void => {
    const entry = shows(path) ? entryAt(path) : undefined;
    if (!entry || entry.isSymbolicLink()) return;
    args.push(...(entry.isDirectory() ? ['--tmpfs'] : ['--ro-bind', '/dev/null']), path);
    if (entry.isDirectory()) covers.push(path);
    layers.push({ path, isShown: false });
  };
  const inHome = (names: string[]): string[] => names.map((name) => join(home, name));

  childrenOf('/')
    .filter((path) => !HIDDEN_TOP.has(basename(path)) && !basename(path).startsWith('.') && path !== stateDir)
    .forEach(show);
  ALSO_SHOWN.forEach(show);
  hide(home);
  childrenOf(home)
    .filter((path) => !basename(path).startsWith('.'))
    .forEach(show);
  inHome(TOOLCHAINS).forEach(show);
  // Sorted, so that a folder is covered before anything in it would be.
  [stateDir, ...linkedDotFiles(home)].sort().forEach(hide);
  [...programFolders(options).sort(), ...shared.map((name) => join(stateDir, name))].forEach(show);
  [...systemSecrets(), ...inHome(HOME_SECRETS)].forEach(hide);
  return { args, covers, shows };
}
