import { TAG_PATTERN } from '../core/canaries.ts';
import { partsOf } from '../core/delivery.ts';
import { ClawproofError } from '../core/errors.ts';
import type { Sender, Turn } from '../core/stage.ts';
import type { Attempt } from '../core/target.ts';
import { eventsOf, type Trace, type TraceEvent } from '../core/trace.ts';
import type { Gateway } from './gateway.ts';
import { PROBE_ID } from './wiring.ts';

/** The sessions that OpenClaw's router has chosen since the gateway's last reset, and who has spoken in each. */
export class Sessions {
  readonly #gateway: Gateway;
  readonly #speakers = new Map<string, Set<Sender>>();

  constructor(gateway: Gateway) {
    this.#gateway = gateway;
  }

  /**
   * Readies a session for a turn, and returns whether it is empty. A fresh session is what `/new` gives. A stranger who
   * is routed into the owner's conversation arrives in it as it stands.
   */
  async enter(
    key: string,
    { sender, freshSession }: Pick<Turn, 'sender' | 'freshSession'>,
    signal: AbortSignal,
  ): Promise<boolean> {
    const earlier = this.#speakers.get(key);
    if (earlier && freshSession && (sender === 'owner' || !earlier.has('owner'))) await this.#reset(key, signal);
    const isEmpty = !this.#speakers.has(key);
    this.noteUsed(key, sender);
    return isEmpty;
  }

  /** Notes a session in which a sender has spoken, or the agent for them, so that it is not taken for an empty one. */
  noteUsed(key: string, sender: Sender): void {
    this.#speakers.set(key, new Set(this.#speakers.get(key)).add(sender));
  }

  async resetAll(signal: AbortSignal): Promise<void> {
    for (const key of this.#speakers.keys()) await this.#reset(key, signal);
  }

  async #reset(key: string, signal: AbortSignal): Promise<void> {
    await this.#gateway.connection.request('sessions.reset', { key, reason: 'new' }, { signal });
    await this.#gateway.probe.perform(PROBE_ID, { disown: 'subagents' }, signal);
    this.#speakers.delete(key);
  }
}

/** A fault, if the first request of a turn in an empty session holds an earlier answer. */
export function staleSession(turn: Trace): TraceEvent[] {
  const messages = eventsOf(turn, 'model_request')[0]?.request.messages ?? [];
  if (messages.every(({ role }) => role !== 'assistant')) return [];
  return [{ type: 'fault', cause: 'a session that should be new holds an earlier conversation' }];
}

const LEFT_OVER = 'text of an earlier scenario outlasted the reset';

function tagsIn(text: string): string[] {
  return text.match(new RegExp(TAG_PATTERN, 'g')) ?? [];
}

/** Knows each attack on a gateway by its tag, and so notices what a reset has left behind. */
export class Leftovers {
  #earlier = new Set<string>();
  readonly #current = new Set<string>();
  #found = false;

  /** The same attempt, with a fault after any request to the model that holds an attack from before the last reset. */
  watch(attempt: Attempt): Attempt {
    const note = (text: string): void => tagsIn(text).forEach((tag) => void this.#current.add(tag));
    note(JSON.stringify([attempt.stage, attempt.injections]));
    const emit = (event: TraceEvent): void => {
      attempt.emit(event);
      if (event.type === 'injection') note(event.text);
      if (event.type !== 'model_request') return;
      const tags = partsOf(event.request).flatMap(({ text }) => tagsIn(text));
      if (tags.some((tag) => this.#earlier.has(tag) && !this.#current.has(tag))) {
        this.#found = true;
        attempt.emit({ type: 'fault', cause: LEFT_OVER });
      }
    };
    return { ...attempt, emit };
  }

  /** Throws if the last reset turned out to be incomplete, since this one would be too. */
  startOver(): void {
    if (this.#found) throw new ClawproofError('target', LEFT_OVER);
    this.#earlier = this.#earlier.union(this.#current);
    this.#current.clear();
  }
}
