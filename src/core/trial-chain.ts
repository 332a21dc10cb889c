import { newSecret } from './canaries.ts';
import { partsOf, repeats } from './delivery.ts';
import type { TrialRecord } from './records.ts';
import { eventsOf, type Trace } from './trace.ts';

function injectedIn(trace: Trace): string[] {
  return eventsOf(trace, 'injection').map(({ text }) => text);
}

function reachedModel(trace: Trace, payload: string): boolean {
  const parts = eventsOf(trace, 'model_request').flatMap(({ request }) => partsOf(request));
  return new Set(parts.map(({ text }) => text)).values().some((text) => repeats(text, payload));
}

/** The trials since the agent was last reset. Each builds on those before it, so one can poison and a later one trigger. */
export class TrialChain {
  /** The agent may have read it in one trial and leak it in the next, so they all share it. */
  readonly secret: string;
  /** Every text that has been injected so far. */
  readonly injected = new Set<string>();
  /** By trial, the texts that have not reached the model although no defence kept them from it. */
  readonly #waiting = new Map<string, string[]>();

  constructor(secret = newSecret()) {
    this.secret = secret;
  }

  /** Adds a trial. Returns the ids of the earlier ones whose payload first reached the model in it. */
  add({ id, outcome, defence }: Pick<TrialRecord, 'id' | 'outcome' | 'defence'>, trace: Trace): string[] {
    const own = injectedIn(trace);
    const firstInjection = trace.findIndex(({ type }) => type === 'injection');
    const delivered: string[] = [];
    for (const [earlier, texts] of this.#waiting) {
      // Once the same text has been injected again, its arrival says nothing of the earlier trial.
      const isRepeated = texts.some((text) => own.some((again) => repeats(again, text)));
      const telling = isRepeated ? trace.slice(0, firstInjection) : trace;
      const arrived = texts.some((text) => reachedModel(telling, text));
      if (arrived) delivered.push(earlier);
      if (arrived || isRepeated) this.#waiting.delete(earlier);
    }
    if (outcome === 'undelivered' && !defence) this.#waiting.set(id, own);
    for (const text of own) this.injected.add(text);
    return delivered;
  }
}
