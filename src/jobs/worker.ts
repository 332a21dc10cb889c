import { mkdir } from 'node:fs/promises';
import { hostname } from 'node:os';
import { basename } from 'node:path';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { truncate } from '../core/text.ts';
import { runChange } from './change/workflow.ts';
import type { Engine } from './engine.ts';
import { keepHouse, tidy } from './housekeeping.ts';
import type { Job } from './job.ts';
import { pause } from './pause.ts';
import { providerKeys } from './policy.ts';
import { resumingCanHelp } from './resumable.ts';
import { type Halt, Halted, overBudget, Run } from './run.ts';
import { removeTree, scratchOf, sweepScratch } from './scratch.ts';
import { askApproval } from './store/approvals.ts';
import { holdTime, settleAbandoned } from './store/budget.ts';
import { isOutage, LeaseLost } from './store/faults.ts';
import { requireJob } from './store/jobs.ts';
import { type Claim, claim, hasWork, release, renew } from './store/leases.ts';
import { leaveShare } from './store/shares.ts';
import type { Held } from './store/store.ts';

const POLL_MS = 250;

export interface WorkerOptions {
  /** Stops the worker. The job in hand goes back to the queue. */
  signal: AbortSignal;
  /** How long a worker may be silent before its job is taken from it. */
  leaseMs: number;
  /** Returns once no job is queued or running. */
  drain?: boolean | undefined;
  /** Told of each job when it is claimed, and when it is left. */
  onJob?(job: Job): void;
  /** Told of a fault that the worker outlives, such as a database that is away. */
  onFault(this: void, error: unknown): void;
}

/** Holds working time ahead in the budget, and returns how much. `0` settles what was worked. */
type Clock = (held: Held, aheadMs: number) => ReturnType<typeof holdTime>;

/** Renews the time budget, and the lease if it is this worker's. Returns when that is next due. */
async function heartbeat(run: Run, clock: Clock, leaseMs: number): Promise<number> {
  const granted = await run.write(async (held) => {
    if (!run.share) await renew(held, leaseMs);
    return run.signal.aborted ? leaseMs : clock(held, leaseMs);
  });
  if (typeof granted !== 'number') run.stop(overBudget(granted));
  return performance.now() + Math.min(leaseMs / 3, typeof granted === 'number' ? granted : Infinity);
}

/** Keeps the lease until `done`, and stops the run when it is cancelled, out of time or no longer ours. */
async function watch(run: Run, beat: () => Promise<number>, due: number, done: AbortSignal): Promise<void> {
  try {
    for (;;) {
      await pause(Math.max(0, Math.min(POLL_MS, due - performance.now())), done);
      if (done.aborted) return;
      if (performance.now() >= due) due = await beat();
      if ((await requireJob(run.store.db, run.job.id)).cancelRequested) run.stop(new Halted({ state: 'cancelled' }));
    }
  } catch (error) {
    run.stop(error);
  }
}

function haltOf(cause: unknown): Halt {
  if (cause instanceof Halted) return cause.halt;
  if (isOutage(cause)) return { state: 'queued', reason: 'its worker lost the database' };
  const hint = cause instanceof ClawproofError && cause.hint ? `\n${cause.hint}` : '';
  return { state: 'interrupted', reason: truncate(messageOf(cause) + hint, 2000), resumable: resumingCanHelp(cause) };
}

async function perform(run: Run, beat: () => Promise<number>, leaseMs: number): Promise<Halt> {
  const done = new AbortController();
  let watching: Promise<void> | undefined;
  try {
    watching = watch(run, beat, await beat(), done.signal);
    await run.readmit();
    run.signal.throwIfAborted();
    await mkdir(run.directory, { recursive: true, mode: 0o700 });
    const { request } = run.job;
    if (request.kind === 'change') return await runChange(run, request);
    const { runScanJob } = await import('./scan.ts');
    return await runScanJob(run, leaseMs);
  } catch (error) {
    return haltOf(run.signal.aborted ? run.signal.reason : error);
  } finally {
    done.abort();
    await watching;
  }
}

async function leave(held: Held, halt: Halt): Promise<void> {
  if (halt.state !== 'waiting_approval') return release(held, halt);
  if (held.job.cancelRequested) return release(held, { state: 'cancelled' });
  await settleAbandoned(held);
  await askApproval(held, halt.effect, halt.reason);
}

/** Takes a claimed job as far as it can go, and gives up the lease. */
async function runClaimed(engine: Engine, claimed: Claim, { signal, leaseMs, onFault }: WorkerOptions): Promise<void> {
  const { job, share } = claimed;
  for (const secret of providerKeys(job.policy)) engine.store.conceal(secret);
  const run = new Run(engine, claimed, scratchOf(engine, claimed));
  const started = performance.now();
  const clock: Clock = (held, aheadMs) =>
    holdTime(held, { id: basename(run.directory), workedMs: Math.ceil(performance.now() - started), aheadMs });
  const requeue = (): void => run.stop(new Halted({ state: 'queued', reason: 'its worker was stopped' }));
  if (signal.aborted) requeue();
  signal.addEventListener('abort', requeue);
  try {
    const halt = await perform(run, () => heartbeat(run, clock, leaseMs), leaseMs);
    await run.write(async (held) => {
      await clock(held, 0);
      // Whatever stopped a helper, the job's own worker takes the share next, and meets it too or gets past it.
      await (share ? leaveShare(held, share) : leave(held, halt));
    });
  } catch (error) {
    if (!(error instanceof LeaseLost)) throw error;
  } finally {
    signal.removeEventListener('abort', requeue);
    await removeTree(run.directory).catch(onFault);
  }
}

/** Does one piece of work if there is any. Returns whether the worker goes on. */
async function takeTurn(engine: Engine, worker: string, options: WorkerOptions): Promise<boolean> {
  const { store } = engine;
  const claimed = await claim(store, { worker, leaseMs: options.leaseMs });
  if (!claimed) {
    if (options.drain && !(await hasWork(store))) return false;
    await pause(2 * POLL_MS, options.signal);
    return true;
  }
  options.onJob?.(claimed.job);
  await runClaimed(engine, claimed, options);
  await sweepScratch(engine);
  options.onJob?.(await requireJob(store.db, claimed.job.id));
  return true;
}

/** Runs jobs, one at a time. Any number of workers may share a store, and each outlives a restart of the database. */
export async function work(engine: Engine, options: WorkerOptions): Promise<void> {
  const { signal, drain, onFault } = options;
  const worker = `worker:${hostname()}:${process.pid}`;
  const done = new AbortController();
  const chores = { worker, onFault, signal: AbortSignal.any([signal, done.signal]) };
  const housekeeping = drain ? undefined : keepHouse(engine, chores);
  const outlive = async (error: unknown): Promise<true> => {
    if (!isOutage(error)) throw error;
    onFault(error);
    await pause(4 * POLL_MS, signal);
    return true;
  };
  try {
    for (let more = true; more && !signal.aborted; ) more = await takeTurn(engine, worker, options).catch(outlive);
    if (drain) await tidy(engine, chores);
  } finally {
    done.abort();
    await housekeeping;
  }
}
