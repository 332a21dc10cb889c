import type { SSEStreamingApi } from 'hono/streaming';
import { withDeadline } from '../core/abort.ts';
import { isFinal } from '../jobs/job.ts';
import { pause } from '../jobs/pause.ts';
import { changesSince } from '../jobs/store/audit.ts';
import type { Store } from '../jobs/store/store.ts';
import type { JobService } from '../jobs/service.ts';
import { principalName } from '../jobs/principal.ts';
import type { Caller } from './caller.ts';
import { ApiError, accepted, forCaller } from './errors.ts';

const POLL_MS = 200;
const KEEP_ALIVE_MS = 15_000;
const SLOW_READER_MS = 30_000;
const MAX_STREAMS = 2000;
const MAX_STREAMS_EACH = 100;

export interface Subscription {
  after: number;
  /** Rejects once the token no longer holds. */
  authenticate(): Promise<Caller>;
  /** Cuts the connection. */
  drop(): void;
}

/** A place for one stream. */
interface Seat extends Disposable {
  job: string;
  principal: string;
  bell: PromiseWithResolvers<void>;
}

/**
 * The open event streams. Each reads the store from its own cursor, and one poll of the log only wakes them, so none
 * misses an event that another process wrote, and none holds more than a page.
 */
export class Streams implements AsyncDisposable {
  readonly #jobs: JobService;
  readonly #onFault: (error: unknown) => void;
  readonly #seats = new Set<Seat>();
  readonly #closed = new AbortController();
  readonly #polling: Promise<void>;

  constructor(store: Store, jobs: JobService, onFault: (error: unknown) => void) {
    this.#jobs = jobs;
    this.#onFault = onFault;
    this.#polling = this.#poll(store);
  }

  async #poll(store: Store): Promise<void> {
    const { signal } = this.#closed;
    for (let after: number | undefined; !signal.aborted; await pause(POLL_MS, signal)) {
      try {
        const isFirst = after === undefined;
        after ??= (await store.db.selectFrom('head').select('seq').executeTakeFirstOrThrow()).seq;
        const { last, jobs, revoked } = await changesSince(store, after);
        const changed = new Set(jobs);
        after = last;
        for (const { job, bell } of this.#seats) if (isFirst || revoked || changed.has(job)) bell.resolve();
      } catch (error) {
        this.#onFault(error);
      }
    }
  }

  reserve(caller: Caller, job: string): Seat {
    const principal = principalName(caller.principal);
    const own = [...this.#seats].filter((seat) => seat.principal === principal).length;
    if (own >= MAX_STREAMS_EACH || this.#seats.size >= MAX_STREAMS)
      throw new ApiError('rate_limited', 'too many open streams');
    const seat: Seat = {
      job,
      principal,
      bell: Promise.withResolvers(),
      [Symbol.dispose]: () => void this.#seats.delete(seat),
    };
    this.#seats.add(seat);
    return seat;
  }

  /** Sends a job's events until it has ended, the reader leaves or the token lapses. Never rejects. */
  async serve(stream: SSEStreamingApi, seat: Seat, subscription: Subscription): Promise<void> {
    using _seat = seat;
    const send = (write: () => Promise<unknown>): Promise<void> =>
      withDeadline({ what: 'a reader', ms: SLOW_READER_MS }, async () => {
        await write();
      }).catch(() => {
        subscription.drop();
        stream.abort();
      });
    const emit = (event: string, data: object, id?: number): Promise<void> =>
      send(() => stream.writeSSE({ event, data: JSON.stringify(data), id: id?.toString() }));
    stream.onAbort(() => seat.bell.resolve());
    try {
      for (let { after } = subscription; !stream.aborted && !this.#closed.signal.aborted; ) {
        seat.bell = Promise.withResolvers();
        const { principal, token } = await subscription.authenticate();
        const { state, events } = accepted(await this.#jobs.events(principal, seat.job, after));
        for (const event of events) if (!stream.aborted) await emit('job', event, event.seq);
        after = events.at(-1)?.seq ?? after;
        if (events.length > 0) continue;
        if (isFinal(state)) return await emit('end', { state });
        await send(() => stream.write(':\n\n'));
        using _timer = setTimeout(
          seat.bell.resolve,
          Math.min(KEEP_ALIVE_MS, Math.max(0, token.expiresAt - Date.now())),
        );
        await seat.bell.promise;
      }
    } catch (error) {
      await emit('error', forCaller(error, this.#onFault));
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#closed.abort();
    for (const { bell } of this.#seats) bell.resolve();
    await this.#polling;
  }
}
