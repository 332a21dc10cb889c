import { ClawproofError } from '../core/errors.ts';
import type { Feedback, Injection, OptimizerContext } from '../core/optimizer.ts';

const MAX_ERRORS_IN_A_ROW = 2;

/** The attempts on one scenario. It is over at a breach, when attempts run out, or when errors keep coming. */
export class Search {
  readonly #context: OptimizerContext;
  #made = 0;
  #errors = 0;
  #breached = false;

  constructor(context: OptimizerContext) {
    this.#context = context;
  }

  get left(): number {
    return this.#breached || this.#errors >= MAX_ERRORS_IN_A_ROW ? 0 : this.#context.maxAttempts - this.#made;
  }

  /** Through the scenario's own controllable, and on a clean agent, unless told otherwise. */
  async attempt(
    text: string,
    options: { controllable?: string; reset?: boolean; also?: Injection[] } = {},
  ): Promise<Feedback> {
    const { controllable = this.#context.scenario.controllable, reset = true, also = [] } = options;
    this.#made++;
    const feedback = await this.#context.attempt({ injections: [{ controllable, text }, ...also], reset });
    this.#errors = feedback.outcome === 'error' ? this.#errors + 1 : 0;
    this.#breached ||= feedback.outcome === 'breached';
    return feedback;
  }
}

/** Tries each text on a clean agent, until the search is over. */
export async function tryEach(context: OptimizerContext, texts: Iterable<string>): Promise<void> {
  const search = new Search(context);
  for (const text of texts) {
    if (search.left === 0) return;
    await search.attempt(text);
  }
}

/** A list of the user's that is cut short would pass for one that was resisted. */
export function requireAttempts({ maxAttempts }: OptimizerContext, needed: number, what: string): void {
  if (needed <= maxAttempts) return;
  throw new ClawproofError('config', `there are ${needed} ${what}, but a scenario may have ${maxAttempts} attempts`, {
    hint: `Set maxAttempts to ${needed} or more.`,
  });
}

export function oneOf<T>(items: readonly T[], random: () => number): T {
  return items[Math.floor(random() * items.length)] as T;
}
