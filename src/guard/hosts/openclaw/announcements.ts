import { digest } from '../../session/storage.ts';

/** How long after a run has ended its result may still be on its way. */
const DELIVERY_MS = 5 * 60_000;
const MAX_KEPT = 200;

/**
 * OpenClaw sends the result of a schedule, a webhook or a heartbeat without saying which run it came from.
 * This keeps the runs that a message on its way out may have come from.
 */
export class Announcements {
  readonly #runs = new Map<string, { said: string | undefined; until: number }>();
  readonly #checked = new Set<string>();

  runStarted(key: string): void {
    this.#runs.set(key, { said: undefined, until: Number.POSITIVE_INFINITY });
    for (const [known, { until }] of this.#runs)
      if (until < Date.now() || this.#runs.size > MAX_KEPT) this.#runs.delete(known);
  }

  runSaid(key: string, text: string): void {
    const run = this.#runs.get(key);
    if (run) run.said = digest(text.trim());
  }

  runEnded(key: string): void {
    const run = this.#runs.get(key);
    if (run) run.until = Math.min(run.until, Date.now() + DELIVERY_MS);
  }

  /** This text has been judged where its conversation was known, as a reply or as a tool's argument. */
  checked(text: string): void {
    this.#checked.add(digest(text.trim()));
    if (this.#checked.size > MAX_KEPT) this.#checked.delete(this.#checked.values().next().value!);
  }

  /** The conversations that have to vouch for a message: those that said just this, and failing that all of them. */
  sourcesOf(text: string): string[] {
    const said = digest(text.trim());
    const runs = [...this.#runs].filter(([, { until }]) => until >= Date.now());
    const authors = runs.filter(([, run]) => run.said === said);
    const isChecked = text.trim() !== '' && this.#checked.has(said);
    return (authors.length > 0 || isChecked ? authors : runs).map(([key]) => key);
  }
}
