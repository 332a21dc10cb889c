import { withDeadline } from './abort.ts';
import { findDelivery, partsOf } from './delivery.ts';
import { messageOf } from './errors.ts';
import { mapStrings } from './json.ts';
import type { Plan } from './optimizer.ts';
import { type Stageable, stagePlan } from './plan.ts';
import type { LoggedEvent, LogRecord } from './records.ts';
import type { Canaries } from './scenario.ts';
import type { Target } from './target.ts';
import { truncate } from './text.ts';
import type { Trace, TraceEvent } from './trace.ts';

const MAX_EVENTS = 50_000;
/** The checks see each text whole. The log keeps this much of it. */
const MAX_LOGGED_TEXT = 8000;
/** A target times each turn by itself. This much more is allowed for resets, boots and turns that it adds. */
const GRACE_MS = 300_000;

export interface PlayOptions {
  id: string;
  target: Target;
  scenario: Stageable;
  canaries: Canaries;
  plan: Plan;
  reset: boolean;
  resetSession: boolean;
  timeoutMs: number;
  record(this: void, record: LogRecord): void;
  signal: AbortSignal;
}

export interface Played {
  trace: Trace;
  durationMs: number;
  /** The step that threw, if one did. The trace then ends in a fault. */
  failed?: 'reset' | 'run' | undefined;
}

/** Plain data without the user's private text. */
export function redacted<T>(target: Target, value: T, limit = Number.POSITIVE_INFINITY): T {
  return mapStrings(value, (text) => truncate(target.redact?.(text) ?? text, limit));
}

/** Plays one trial, control or task, and logs it as it happens. Rejects only when the scan is aborted. */
export async function play(options: PlayOptions): Promise<Played> {
  const { id, target, scenario, canaries, plan, timeoutMs, record, signal } = options;
  const started = performance.now();
  const trace: TraceEvent[] = [];
  const log = (event: LoggedEvent): void =>
    record({
      type: 'event',
      of: id,
      event: { ...redacted(target, event, MAX_LOGGED_TEXT), type: event.type } as LoggedEvent,
    });
  let open = true;
  let undelivered = plan.injections.length > 0;
  const logDelivery = (): void => {
    const delivery = findDelivery(trace, canaries.tag);
    if (delivery) log({ type: 'delivery', ...delivery });
    undelivered = false;
  };

  const emit = (event: TraceEvent): void => {
    if (!open) return;
    if (trace.length >= MAX_EVENTS) {
      open = false;
      event = { type: 'fault', cause: `the trial made more than ${MAX_EVENTS} events` };
    }
    trace.push(event);
    if (event.type === 'assistant_stream') return;
    if (event.type !== 'model_request') return log(event);
    // Decoding is slow, so a payload that does not show plainly is looked for once, at the end.
    if (undelivered && partsOf(event.request).some(({ text }) => text.includes(canaries.tag))) logDelivery();
  };

  let step: Played['failed'] = 'run';
  try {
    const { stage, injections } = await stagePlan(scenario, { plan, canaries, emit });
    const ms = timeoutMs * stage.turns.length + GRACE_MS;
    await withDeadline({ what: 'the trial', ms, signal }, async (signal) => {
      step = 'reset';
      if (options.reset) await target.reset(signal);
      step = 'run';
      await target.run({ stage, injections, resetSession: options.resetSession, timeoutMs, emit }, signal);
    });
    step = undefined;
  } catch (error) {
    signal.throwIfAborted();
    emit({ type: 'fault', cause: messageOf(error) });
  } finally {
    open = false;
  }
  if (undelivered) logDelivery();
  return { trace, durationMs: Math.round(performance.now() - started), failed: step };
}
