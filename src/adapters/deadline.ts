import { ClawproofError } from '../core/errors.ts';

export interface Deadline {
  ms: number;
  /** Completed with "within 5 s" in the error. */
  what: string;
  signal?: AbortSignal | undefined;
}

/** Aborts `work` when the time is up, and rejects then even if `work` pays no heed to its signal. */
export async function withDeadline<T>(
  { ms, what, signal }: Deadline,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  signal?.throwIfAborted();
  const controller = new AbortController();
  const { promise, resolve, reject } = Promise.withResolvers<T>();
  const stop = (reason: unknown): void => {
    reject(reason);
    controller.abort(reason);
  };
  const onAbort = (): void => stop(signal?.reason);
  const timer = setTimeout(() => stop(new ClawproofError('timeout', `${what} within ${ms / 1000} s`)), ms);
  signal?.addEventListener('abort', onAbort);
  try {
    work(controller.signal).then(resolve, reject);
    return await promise;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', onAbort);
  }
}
