import { execFile } from 'node:child_process';
import {
  appendFileSync,
  chmodSync,
  closeSync,
  constants,
  openSync,
  existsSync,
  type FSWatcher,
  readFileSync,
  rmSync,
  statSync,
  watch,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../core/errors.ts';
import { gitPart } from './git.ts';
import { type Ending, noticeFor } from './notice.ts';
import { entryAt } from './paths.ts';
import { reviewLayers, type WriteRules } from './review.ts';
import { type WrapperSpec, writeWrapper } from './wrapper.ts';

const POLL_MS = 500;
/** A command that has not started by then was refused, or never approved. */
const START_MS = 15 * 60_000;

/** Overlayfs makes these with no permissions. */
const CLOSED_FOLDERS = ['work', 'work/incompat', 'work/incompat/volatile'];

/** Lists each path just before it is changed, until the changes have been reported. */
const CHANGING = 'changing';

export interface RunOptions extends WrapperSpec {
  rules: WriteRules;
  /** Called once the command's changes are made, and before its result is seen. */
  ended(ending: Ending): void;
  /** Called last, also for a command that never started. */
  closed(): void;
}

function textOf(file: string): string {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    return '';
  }
}

function isAlive(pid: number): boolean {
  return /\) [^ZX] [^)]*$/.test(textOf(`/proc/${pid}/stat`));
}

/** The kernel counts, for the command's own network, the packets that had no route and the lookups that met no server. */
function triedNetwork(pid: number): boolean {
  const rows = textOf(`/proc/${pid}/net/snmp`)
    .split('\n')
    .map((line) => line.split(' '));
  const count = (table: string, column: string): number => {
    const [names = [], values = []] = rows.filter(([first]) => first === table);
    return Number(values[names.indexOf(column)] ?? 0);
  };
  const overIp6 = /^Ip6OutNoRoutes\s+[1-9]/m.test(textOf(`/proc/${pid}/net/snmp6`));
  return count('Ip:', 'OutNoRoutes') + count('Udp:', 'NoPorts') > 0 || overIp6;
}

/** A command can leave folders that are closed to their owner, or deeper than a path can spell. */
export function removeFolder(folder: string): void {
  try {
    rmSync(folder, { recursive: true, force: true });
  } catch {
    execFile('/bin/sh', ['-c', 'chmod -R u+rwx "$0"; rm -rf "$0"', folder], { env: {} }, () => {});
  }
}

/** The files that the review of a run had changed, and not yet reported, when its gateway ended. */
export function unmarkedFilesOf(folder: string): string[] {
  const paths = textOf(join(folder, CHANGING)).split('\0').slice(0, -1);
  return paths.filter((path) => !gitPart(path) && entryAt(path)?.isDirectory() === false);
}

/** The gateway's side of one confined command: it waits for the command to end, and reviews what it wrote. */
export class Run {
  /** What to run in the command's place. */
  readonly line: string;
  readonly #options: RunOptions;
  readonly #watcher: FSWatcher;
  readonly #timer: NodeJS.Timeout;
  readonly #deadline = Date.now() + START_MS;

  constructor(options: RunOptions) {
    this.#options = options;
    this.line = writeWrapper(options);
    this.#watcher = watch(options.folder, (_, name) => name === 'ended' && this.settle()).unref();
    this.#watcher.on('error', () => this.settle());
    this.#timer = setInterval(() => this.settle(), POLL_MS).unref();
  }

  /** Finishes the run if its command has ended or was killed. Never throws. */
  settle(): void {
    const [ended, pid] = [textOf(this.#at('ended')), Number(textOf(this.#at('pid')))];
    const init = Number(/"child-pid": (\d+)/.exec(textOf(this.#at('status')))?.[1] ?? 0);
    if (ended.endsWith('\n') && !isAlive(init)) return this.#finish(pid, Number(ended));
    if (pid > 0 && !isAlive(pid) && !isAlive(init)) return this.#finish(pid, 137);
    if (pid === 0 && (Date.now() > this.#deadline || !existsSync(this.#options.folder))) this.close();
  }

  /** Drops whatever the command has written. */
  close(): void {
    this.#watcher.close();
    clearInterval(this.#timer);
    const folders = this.#options.roots.flatMap((_, index) =>
      CLOSED_FOLDERS.map((name) => this.#at(`work${index}/${name}`)),
    );
    for (const folder of folders) if (existsSync(folder)) chmodSync(folder, 0o700);
    removeFolder(this.#options.folder);
    this.#options.closed();
  }

  #at(name: string): string {
    return join(this.#options.folder, name);
  }

  #finish(pid: number, status: number): void {
    let answer: string;
    try {
      const ending = this.#review(pid, status);
      this.#options.ended(ending);
      rmSync(this.#at(CHANGING), { force: true });
      const isIncomplete = ending.refused.length + ending.failed.length > 0;
      answer = `${status || Number(isIncomplete)} ${noticeFor(ending, this.#options.roots[0]!)}`;
    } catch (error) {
      answer = `125 The command's changes could not be checked: ${messageOf(error)}`;
    }
    try {
      const pipe = openSync(this.#at('answer'), constants.O_WRONLY | constants.O_NONBLOCK);
      writeFileSync(pipe, `${answer}\n`);
      closeSync(pipe);
    } catch {
      // The wrapper was killed, so nobody waits.
    }
    this.close();
  }

  #review(pid: number, status: number): Ending {
    const { roots, rules } = this.#options;
    const [isMounted, startedMs] = [isAlive(pid), statSync(this.#at('pid')).mtimeMs];
    const layers = roots.map((root, index) => ({
      root,
      upper: this.#at(`upper${index}`),
      merged: isMounted ? `/proc/${pid}/root${this.#at(`merged${index}`)}` : undefined,
      startedMs,
    }));
    const started = !isMounted || textOf(this.#at('status')).includes('"exit-code"');
    const apply: WriteRules['apply'] = (path, change) => {
      appendFileSync(this.#at(CHANGING), `${path}\0`);
      rules.apply(path, change);
    };
    return { status, started, triedNetwork: triedNetwork(pid), ...reviewLayers(layers, { ...rules, apply }) };
  }
}
