/** `scan --watch`: one scan after another, each started by a save. */
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { ClawproofError } from '../../core/errors.ts';
import type { LogRecord } from '../../core/records.ts';
import { guardPaths } from '../../guard/session/storage.ts';
import { NextMigrator } from '../../openclaw/copy/migrator.ts';
import { KeptGateways } from '../../openclaw/kept-gateways.ts';
import { type Diff, diffRuns } from '../../reports/diff.ts';
import type { Summary } from '../../run/summary.ts';
import type { ScanOptions, WatchHooks } from '../options.ts';
import { holdsRun, runDirectory } from '../run-directory.ts';
import { type FinishedScan, runScan } from '../scan.ts';
import { sharedSpending } from '../spending.ts';
import { checkStillThere, type Setup, watchSetup } from './files.ts';
import { LatestOutcomes, type RouteChange } from './latest.ts';
import { Saves } from './saves.ts';
import { Stopper } from './stopper.ts';

export type WatchEvent =
  | { type: 'saved'; files: string[] }
  | { type: 'change'; change: RouteChange }
  /** `diff` is against the last scan that ended. */
  | { type: 'finished'; scan: FinishedScan; diff: Diff | undefined }
  /** The files cannot be scanned as they are. */
  | { type: 'problem'; error: unknown };

export interface WatchOptions extends ScanOptions {
  signal: AbortSignal;
  onEvent: (event: WatchEvent) => void;
}

const NOT_INSTALLED =
  'The installed guard keeps its old policy, here as on your agent, until you run `clawproof guard install`';

class Watch implements AsyncDisposable {
  readonly saves = new Saves();
  /** The last scan that ended, which may be of files that have been saved since. */
  lastSummary: Summary | undefined;
  readonly #options: WatchOptions;
  readonly #latest = new LatestOutcomes();
  readonly #gateways = new KeptGateways();
  readonly #migrator = new NextMigrator();
  #setup: Setup | undefined;

  constructor(options: WatchOptions) {
    this.#options = { ...options, ...sharedSpending(options) };
  }

  /** Scans the files as they are now. Resolves to false if a save or the signal came before the end. */
  async scan(out: string, saved: string[]): Promise<boolean> {
    const { signal, onEvent } = this.#options;
    await this.#read(saved);
    const [stopper, ended] = [new Stopper(), new AbortController()];
    this.saves.untilPending(ended.signal).then(
      () => stopper.ask(),
      () => {},
    );
    const watch: WatchHooks = {
      order: (scenarios) => this.#latest.order(scenarios),
      wrap: (factory) => stopper.wrap(factory),
      gateways: this.#gateways,
      migrator: this.#migrator,
    };
    const own = { out, watch, resumable: false, onRecord: this.#onRecord };
    const scan = await runScan({ ...this.#options, ...own, signal: AbortSignal.any([signal, stopper.signal]) }).finally(
      () => ended.abort(),
    );
    if (!scan.summary.complete || this.saves.pending().length > 0) return false;
    onEvent({ type: 'finished', scan, diff: this.lastSummary && diffRuns(this.lastSummary, scan.summary) });
    this.lastSummary = scan.summary;
    return true;
  }

  /** Whether the files are still those of the last scan, including the agent's own, which start no scan. */
  async isCurrent(): Promise<boolean> {
    if (this.saves.pending().length > 0) return false;
    const { agentFiles } = await watchSetup(this.#options, this.saves);
    if (agentFiles === this.#setup?.agentFiles) return true;
    this.#options.onNote?.("The agent's own files have changed since the last scan began");
    return false;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await Promise.all([this.#gateways.endAll(), this.#migrator[Symbol.asyncDispose]()]);
  }

  async #read(saved: string[]): Promise<void> {
    const setup = await watchSetup(this.#options, this.saves);
    if (setup.config.sweep) throw new ClawproofError('usage', '--watch is for one scan, and this is a sweep');
    if (setup.config.target.type === 'module') {
      throw new ClawproofError(
        'usage',
        '--watch cannot scan a `type: module` target: later scans would run its old code',
        {
          hint: 'Run `clawproof scan` after each change.',
        },
      );
    }
    if (this.#setup) checkStillThere(this.#setup, setup);
    if (!isDeepStrictEqual(this.#setup?.config.target, setup.config.target)) await this[Symbol.asyncDispose]();
    this.#setup = setup;
    const guard = setup.state && guardPaths(setup.state.dir);
    if (guard && saved.includes(guard.policy) && !saved.includes(guard.installed))
      this.#options.onNote?.(NOT_INSTALLED);
  }

  #onRecord = (record: LogRecord): void => {
    const { onRecord, onEvent } = this.#options;
    // After a save, a verdict would seem to be of the new files.
    const isVerdict = record.type === 'trial' || record.type === 'task';
    if (isVerdict && this.saves.pending().length > 0) return;
    onRecord?.(record);
    if (record.type !== 'trial') return;
    for (const change of this.#latest.note(record.trial)) onEvent({ type: 'change', change });
    this.#migrator.startAhead();
  };
}

/**
 * Scans, and scans again after each save, until the signal fires. The runs are `round-N` in one directory. It rejects
 * if the first scan cannot start. Resolves to the result for the files as they are at the end, if there is one.
 */
export async function watchScans(options: WatchOptions): Promise<Summary | undefined> {
  const { signal, onEvent } = options;
  const directory = await runDirectory({ out: options.out }, options.cwd ?? process.cwd());
  if (holdsRun(join(directory, 'round-1')))
    throw new ClawproofError('usage', `${directory} already holds a watch`, { hint: 'Name another directory.' });
  await using watch = new Watch(options);
  const isOvertaken = (): boolean => signal.aborted || watch.saves.pending().length > 0;
  let saved: string[] | undefined = [];
  for (let round = 1; ; round++) {
    const isFinished = await watch.scan(join(directory, `round-${round}`), saved).catch((error: unknown) => {
      if (isOvertaken()) return false;
      if (round === 1) throw error;
      onEvent({ type: 'problem', error });
      return false;
    });
    saved = await watch.saves.take(signal).catch(() => undefined);
    if (!saved) return isFinished && (await watch.isCurrent()) ? watch.lastSummary : undefined;
    onEvent({ type: 'saved', files: saved });
  }
}
