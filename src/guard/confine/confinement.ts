import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, renameSync, utimesSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { isRunning } from '../../core/processes.ts';
import { digest } from '../session/storage.ts';
import type { Ending } from './notice.ts';
import { entryAt, isWithin } from './paths.ts';
import type { WriteRules } from './review.ts';
import { removeFolder, Run, unmarkedFilesOf } from './run.ts';
import type { SharedTmp } from './shared-tmp.ts';
import { type View, viewOf } from './view.ts';

/** How long the /tmp of a conversation that runs no command is kept. */
const TMP_MS = 7 * 24 * 3_600_000;
const SHELLS = ['bash', 'zsh', 'dash', 'sh'];

/** Where commands are confined. */
export interface Machine {
  /** For the commands' own files. No command sees it. */
  store: string;
  stateDir: string;
  /** Folders within `stateDir` that commands may read. */
  shared: readonly string[];
  home: string;
  /** The gateway's environment. */
  env: NodeJS.ProcessEnv;
  bwrap: string;
  freshProc: boolean;
  /** Marks the files of a command whose review was cut short by the end of a gateway. */
  mark?(paths: string[]): void;
}

export interface Command {
  text: string;
  /** Variables that the caller asked for. */
  env?: Record<string, string> | undefined;
  /** Commands of one conversation share a /tmp. */
  conversation: string;
  workspace: string;
  /** Real paths that grants cover. Those outside the workspace become writable too. */
  granted: readonly string[];
  sharedTmp?: SharedTmp | undefined;
  rules: WriteRules;
  ended(ending: Ending): void;
}

/** The system's own comes first, because a folder on the PATH may be one that the agent can write. */
export function findProgram(name: string, env: NodeJS.ProcessEnv): string | undefined {
  return ['/usr/bin', ...(env.PATH ?? '').split(delimiter)]
    .filter((folder) => isAbsolute(folder))
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}

/** The owner's Git settings can hold a token, so only the name and address for commits are handed on. */
function gitSettings({ env, home }: Machine): string {
  try {
    const query = ['config', '--global', '--includes', '--get-regexp', '^user\\.(name|email)$'];
    const options = { env: { ...env, HOME: home }, cwd: '/', encoding: 'utf8', timeout: 5000 } as const;
    const lines = execFileSync(findProgram('git', env) ?? 'git', query, options)
      .trimEnd()
      .split('\n');
    const settings = lines.map((line) => {
      const [key = '', ...words] = line.split(' ');
      return `${key.slice('user.'.length)} = ${JSON.stringify(words.join(' '))}`;
    });
    return ['[user]', ...settings, ''].join('\n');
  } catch {
    return '';
  }
}

/** Runs commands in a sandbox, and keeps only those of their changes that the rules allow. `prove` makes one. */
export class Confinement {
  readonly #machine: Machine;
  readonly #gitSettings: string;
  /** The commands that have not ended, each with its conversation. */
  readonly #runs = new Map<Run, string>();
  /** The /tmp of conversations that ended while a command of theirs still ran. */
  readonly #discarded: string[] = [];

  /** The paths of `machine` are real. */
  constructor(machine: Machine) {
    this.#machine = machine;
    this.#gitSettings = gitSettings(machine);
    const entries = (name: string): string[] =>
      existsSync(join(machine.store, name)) ? readdirSync(join(machine.store, name)) : [];
    for (const name of entries('runs')) {
      const folder = join(machine.store, 'runs', name);
      machine.mark?.(unmarkedFilesOf(folder));
      if (!isRunning(Number.parseInt(name))) removeFolder(folder);
    }
    for (const tmp of entries('tmp').map((name) => join(machine.store, 'tmp', name)))
      if (Date.now() - (entryAt(tmp)?.mtimeMs ?? 0) > TMP_MS) removeFolder(tmp);
  }

  /** Why commands cannot be confined to this workspace. */
  problemWith(workspace: string): string | undefined {
    const { home, stateDir } = this.#machine;
    if (!existsSync(workspace)) return 'the workspace does not exist';
    const holdsSecrets = [home, stateDir, '/tmp'].some((path) => isWithin(realpathSync(workspace), path));
    return holdsSecrets ? 'the workspace holds the home, state or temporary directory' : undefined;
  }

  /** Returns the shell line to run in the command's place, in the command's own working directory. */
  wrap(command: Command): string {
    const { store, bwrap, freshProc, env, home } = this.#machine;
    const view = viewOf({ ...this.#machine, path: env.PATH ?? '' });
    const [spelled, workspace] = [resolve(command.workspace), realpathSync(command.workspace)];
    const tmp = this.#tmpOf(command.conversation);
    for (const folder of [tmp, join(store, 'runs')]) mkdirSync(folder, { recursive: true, mode: 0o700 });
    utimesSync(tmp, new Date(), new Date());
    const folder = mkdtempSync(join(store, 'runs', `${process.pid}-`));
    command.sharedTmp?.copyFiles(tmp, folder);
    const roots = this.#rootsOf(workspace, command, view);
    const isReachable = (path: string): boolean =>
      view.shows(path) || isWithin('/tmp', path) || roots.some((root) => isWithin(root, path));
    const run: Run = new Run({
      folder,
      bwrap,
      freshProc,
      view,
      roots,
      extra: spelled === workspace || view.shows(spelled) ? [] : ['--symlink', workspace, spelled],
      tmp,
      shell: SHELLS.includes(basename(env.SHELL ?? '')) ? env.SHELL! : '/bin/sh',
      command: command.text,
      env: { HOME: home, ...command.env },
      gitSettings: this.#gitSettings,
      rules: { ...command.rules, mayLinkTo: (path) => isReachable(path) && command.rules.mayLinkTo(path) },
      ended: (ending) => command.ended(ending),
      closed: () => this.#closed(run),
    });
    this.#runs.set(run, command.conversation);
    return run.line;
  }

  /** Keeps the changes of commands that were killed, so that the next call sees them. */
  settle(): void {
    for (const run of this.#runs.keys()) run.settle();
  }

  /** Removes a conversation's /tmp. */
  forget(conversation: string): void {
    const tmp = this.#tmpOf(conversation);
    if (!existsSync(tmp) || !this.#runs.values().some((one) => one === conversation)) return removeFolder(tmp);
    // A command that still runs could swap a folder for a link while it is being removed.
    const aside = `${tmp}-${randomUUID()}`;
    renameSync(tmp, aside);
    this.#discarded.push(aside);
  }

  #closed(run: Run): void {
    this.#runs.delete(run);
    if (this.#runs.size === 0) this.#discarded.splice(0).forEach(removeFolder);
  }

  #tmpOf(conversation: string): string {
    return join(this.#machine.store, 'tmp', digest(conversation));
  }

  #rootsOf(workspace: string, { granted, sharedTmp }: Command, view: View): string[] {
    const folders = granted
      .map((path) => (entryAt(path)?.isDirectory() && basename(path) !== '.git' ? path : dirname(path)))
      .filter((folder) => view.shows(folder))
      .concat(sharedTmp?.folders ?? [])
      .filter((folder) => !isWithin(folder, workspace) && !this.problemWith(folder))
      .filter((folder) => realpathSync(folder) === folder);
    const all = [...new Set([workspace, ...folders])];
    return all.filter((folder) => !all.some((other) => other !== folder && isWithin(other, folder)));
  }
}
