import { type LogLine, scenarioKey } from '../core/records.ts';
import { matchesChecksum, statedChecksum } from './checksum.ts';

/**
 * Goes through a log in order, and finds the first sign of a line that was changed or lost. A log without checksums
 * shows a loss only by what the other lines imply.
 */
export class LossFinder {
  /** Names a line of the log. */
  firstLoss: string | undefined;
  /** That of the line before. Undefined in a part of the log that has none. */
  #checksum: number | undefined;
  /** The first line of each trial or control whose events have come and whose result has not. */
  readonly #awaited = new Map<string, number>();
  #hasFault = false;
  readonly #described = new Set<string>();
  /** By scenario and repeat, the number of the last attempt. */
  readonly #attempts = new Map<string, Map<number, number>>();
  #repeat = 1;

  /** Takes each line that can be read. */
  note(line: LogLine, number: number, text: string): void {
    const stated = statedChecksum(text);
    const previous = line.type === 'run_start' ? 0 : this.#checksum;
    const isChecked = stated !== undefined || (line.type !== 'run_start' && previous !== undefined);
    if (isChecked && !matchesChecksum(text, previous ?? 0)) {
      this.firstLoss ??= `line ${number} has been changed, or a line before it is missing`;
    }
    this.#checksum = stated;
    if (line.type === 'run_start') this.#begin(line.repeat);
    else if (!isChecked) this.firstLoss ??= this.#implied(line, number);
  }

  #begin(repeat: number): void {
    this.#repeat = repeat;
    this.#hasFault = false;
    for (const known of [this.#awaited, this.#described, this.#attempts]) known.clear();
  }

  #implied(line: LogLine, number: number): string | undefined {
    if (line.type === 'fault') this.#hasFault = true;
    else if (line.type === 'target') this.#described.add(line.agent);
    else if (line.type === 'discard') this.#attempts.delete(scenarioKey(line));
    else if (line.type === 'event' && !this.#awaited.has(line.of)) this.#awaited.set(line.of, number);
    else if (line.type === 'control') this.#awaited.delete(line.control.id);
    else if (line.type === 'trial') {
      const { id, repeat, attempt } = line.trial;
      const attempts = this.#attemptsOf(line.trial);
      this.#awaited.delete(id);
      const last = attempts.get(repeat) ?? 0;
      attempts.set(repeat, attempt);
      if (attempt > last + 1) return `an attempt before the one in line ${number} is missing`;
    } else if (line.type === 'scenario_end') return this.#lackAtEnd(line, number);
    else if (line.type === 'run_end' && !this.#hasFault) {
      // A fault can end a trial before its result, and makes the run inconclusive by itself.
      const [first] = this.#awaited.values();
      if (first !== undefined) return `the result of the trial or control that begins in line ${first} is missing`;
    }
    return undefined;
  }

  #lackAtEnd(end: { agent: string; scenario: string }, number: number): string | undefined {
    const repeats = this.#attemptsOf(end).size;
    this.#attempts.delete(scenarioKey(end));
    if (!this.#described.has(end.agent)) return `the description of the agent is missing before line ${number}`;
    return repeats < this.#repeat ? `a trial of the scenario that ends in line ${number} is missing` : undefined;
  }

  #attemptsOf(place: { agent: string; scenario: string }): Map<number, number> {
    const attempts = this.#attempts.get(scenarioKey(place)) ?? new Map<number, number>();
    this.#attempts.set(scenarioKey(place), attempts);
    return attempts;
  }
}
