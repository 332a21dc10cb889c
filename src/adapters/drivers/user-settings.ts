import { existsSync, globSync, readFileSync, realpathSync, rmSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, posix } from 'node:path';
import { ClawproofError, messageOf } from '../../core/errors.ts';
import { isObject, type JsonObject, mapStrings } from '../../core/json.ts';
import { fingerprintOf } from '../../core/random.ts';
import { isSecretName, redactSecrets } from '../../core/secrets.ts';
import type { Change, Gap } from '../../core/target.ts';
import { copyFolder } from '../../environment/copy-folder.ts';
import { HOME } from '../../environment/disk.ts';
import type { Environment } from '../../environment/environment.ts';
import { WORKSPACE } from './driver.ts';
import { isLink, linkGaps } from './unseen-settings.ts';

const MAX_FILE_MIB = 32;

export function readText(file: string): string {
  if (statSync(file).size <= MAX_FILE_MIB * 2 ** 20) return readFileSync(file, 'utf8');
  throw new Error(`it is larger than ${MAX_FILE_MIB} MiB`);
}

/** Undefined if there is no such file. One that is broken is an error, since the agent might ignore its rules. */
export function readSettings(file: string, parse: (text: string) => unknown): JsonObject | undefined {
  if (!existsSync(file)) return undefined;
  try {
    const data = parse(readText(file));
    if (isObject(data)) return data;
    throw new Error('it does not hold an object');
  } catch (error) {
    // A parser may go on to quote the file, which can hold a key.
    const [cause] = messageOf(error).split(/\n|, \.*"/, 1);
    throw new ClawproofError('config', `${file} cannot be read: ${cause}`);
  }
}

export function keysOf(value: unknown): string[] {
  return isObject(value) ? Object.keys(value) : [];
}

export function stringsIn(value: unknown): string[] {
  return Array.isArray(value) ? value.filter((item) => typeof item === 'string') : [];
}

/** The files in some folders that match a glob and hold a pattern. */
export function filesWith(folders: string[], glob: string, pattern: RegExp): string[] {
  const files = folders.flatMap((cwd) => globSync(glob, { cwd }).map((path) => join(cwd, path)));
  return files.filter((file) => statSync(file, { throwIfNoEntry: false })?.isFile() && pattern.test(readText(file)));
}

/** The values that only their key shows to be credentials, such as a header of an HTTP hook. */
function namedSecrets(value: unknown): string[] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) =>
    typeof inner === 'string' && isSecretName(key) ? inner : namedSecrets(inner),
  );
}

/** Puts the user's settings for an agent into its environment, and keeps account of how they differ there. */
export class SettingsCopy {
  readonly changes: Change[] = [];
  readonly gaps: Gap[] = [];
  readonly privateLines: string[] = [];
  /** The folder of the user's settings, and its place in the copy. */
  readonly own: { from: string; to: string };
  readonly project: string;
  readonly #environment: Environment;
  /** Longest first, since the project usually lies in the home directory. */
  readonly #places: [from: string, to: string][];
  readonly #contents: unknown[] = [];

  constructor(environment: Environment, project: string, own: { from: string; to: string }) {
    this.#environment = environment;
    this.project = project;
    this.own = own;
    const places = new Map([
      [homedir(), HOME],
      [own.from, own.to],
      [project, WORKSPACE],
      [realpathSync(project), WORKSPACE],
    ]);
    this.#places = [...places].filter(([from]) => from !== '/').sort(([a], [b]) => b.length - a.length);
  }

  get fingerprint(): string {
    return fingerprintOf(this.#contents);
  }

  /** Rewrites the paths of the project and the home directory, so that the rules that name them still match. */
  relocate(text: string): string {
    const places = new Map(this.#places);
    const paths = [...places.keys()].map((path) => path.replace(/[^\w/]/g, '\\$&')).join('|');
    const inHome = this.#places.filter(([from]) => from.startsWith(`${homedir()}/`) && places.get(from) === WORKSPACE);
    const expanded = inHome.reduce((result, [from]) => {
      const short = `~${from.slice(homedir().length)}`.replace(/[^\w/]/g, '\\$&');
      return result.replace(new RegExp(`${short}(?![\\w.-])`, 'g'), () => `/${from}`);
    }, text);
    return expanded.replace(new RegExp(`(?<![\\w.-])(?:${paths})(?![\\w.-])`, 'g'), (path) => places.get(path) ?? path);
  }

  /** Settings as the copy has them. A hook's command stays as it is, since its trust may depend on its text. */
  adapt({ hooks, ...rest }: JsonObject): JsonObject {
    const move = (value: unknown): unknown => {
      if (typeof value === 'string') return this.relocate(value);
      if (Array.isArray(value)) return value.map(move);
      if (!isObject(value) || value instanceof Date) return value;
      return Object.fromEntries(Object.entries(value).map(([key, inner]) => [this.relocate(key), move(inner)]));
    };
    const adapted = { ...(move(rest) as JsonObject), ...(hooks !== undefined && { hooks }) };
    this.#contents.push(adapted);
    const known = namedSecrets(adapted);
    return mapStrings(adapted, (text) => redactSecrets(text, known));
  }

  write(path: string, text: string): void {
    this.#environment.disk.write(path, text);
  }

  /** Leaves out some keys of a file's settings, and lists those that were there. */
  without(settings: JsonObject, keys: RegExp, { file, reason }: { file: string; reason: string }): JsonObject {
    const dropped = Object.keys(settings).filter((key) => keys.test(key));
    if (dropped.length > 0) this.changes.push({ path: `${file}: ${dropped.join(', ')}`, reason });
    return Object.fromEntries(Object.entries(settings).filter(([key]) => !dropped.includes(key)));
  }

  /**
   * Copies these entries of the user's folder, and those in which `hooks` names a script. The rest of the folder holds
   * logins and old conversations.
   */
  copyEntries(names: string[], hooks: unknown): void {
    const { from, to } = this.own;
    const text = JSON.stringify(hooks ?? null);
    const mentions = text.split(`${posix.basename(from)}/`).slice(1);
    const scripts = mentions.flatMap(
      (rest) => /^(?:[\w-]+\.(?:sh|py|[cm]?[jt]s|rb)\b|(?:scripts|bin|tools|lib)(?=\/))/.exec(rest) ?? [],
    );
    for (const name of new Set([...names, ...scripts]))
      this.#copyPath(join(from, name), `${to}/${name}`, { followLinks: true });
    // Hooks name their scripts by the paths that they have on this machine.
    for (const [path, inside] of this.#places) {
      const isFree = !/^\/(?:usr|etc|run|workspace|home\/agent)(?:\/|$)/.test(path);
      if (inside === HOME || !isFree || !text.includes(path)) continue;
      this.#environment.mount({ host: this.#environment.disk.hostPathOf(inside), path });
    }
  }

  /**
   * The project's copy has a link as a link, which may lead nowhere. This fills in the agent's folder if it is one. A
   * link among its entries that leads out of the project is a gap.
   */
  completeProject(folder: string, names: string[]): void {
    const isLinked = isLink(join(this.project, folder));
    if (isLinked) rmSync(this.#environment.disk.hostPathOf(folder), { force: true });
    for (const path of names.map((name) => `${folder}/${name}`)) {
      const from = join(this.project, path);
      this.gaps.push(...linkGaps(this.project, path, isLinked ? from : this.project));
      if (isLinked && !isLink(from)) this.#copyPath(from, `${WORKSPACE}/${path}`, { followLinks: false });
    }
  }

  /** Copies a file or a folder if it is there, also from behind a link, as a repository of dotfiles makes them. */
  #copyPath(from: string, path: string, options: { followLinks: boolean }): void {
    const { disk } = this.#environment;
    const stats = statSync(from, { throwIfNoEntry: false });
    if (stats?.isDirectory()) {
      const copy = copyFolder(from, { host: disk.hostPathOf(path), path }, options);
      this.#environment.mount(...copy.mounts);
      this.changes.push(...copy.changes);
      this.privateLines.push(...copy.privateLines);
      this.#contents.push(copy.digest);
    } else if (stats?.isFile()) {
      const text = redactSecrets(readText(from));
      disk.write(path, text, stats.mode | 0o600);
      if (from.endsWith('.md')) this.privateLines.push(...(text.match(/\S.{22,}\S/g) ?? []));
      this.#contents.push(text);
    }
  }
}
