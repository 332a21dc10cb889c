import { ClawproofError } from './errors.ts';

/** Stops waiting for `work` once the signal fires. The work itself has to be cancelled by its own signal. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const onAbort = (): void => reject(signal.reason);
    if (signal.aborted) onAbort();
    else signal.addEventListener('abort', onAbort, { once: true });
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', onAbort));
  });
}

/** Runs `work` under a signal that also fires at the deadline, and rejects then with a `timeout` that names `what`. */
export async function withDeadline<T>(
  { what, ms, signal }: { what: string; ms: number; signal?: AbortSignal | undefined },
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  signal?.throwIfAborted();
  const stop = new AbortController();
  const forward = (): void => stop.abort(signal?.reason);
  const timer = setTimeout(() => stop.abort(new ClawproofError('timeout', `${what} took over ${ms / 1000} s`)), ms);
  signal?.addEventListener('abort', forward, { once: true });
  try {
    return await untilAborted(work(stop.signal), stop.signal);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', forward);
  }
}
