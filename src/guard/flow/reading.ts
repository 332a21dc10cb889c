import { createHash } from 'node:crypto';
import type { Request } from '../grants/english/request.ts';
import { Ledger, type Source, taints } from './ledger.ts';
import { eachWord } from './scripts.ts';
import { FILLER } from './values.ts';

const MAX_SEEN = 2000;
const MAX_WORDS = 16;

/** All that the model has read in one conversation. */
export class Reading {
  readonly ledger = new Ledger();
  /** The first untrusted thing. The index does not outlast a restart. */
  firstTaint: string | undefined;
  readonly #seen = new Set<string>();
  /** What was read before a restart. It is not in the index, so words that are found nowhere may be from it. */
  readonly #earlierTaint: string | undefined;

  #hasReadPrivate: boolean;

  constructor({ taint, hasReadPrivate = false }: { taint?: string | undefined; hasReadPrivate?: boolean | undefined }) {
    this.firstTaint = taint;
    this.#hasReadPrivate = hasReadPrivate;
    this.ledger.partial = taint !== undefined || hasReadPrivate;
    this.#earlierTaint = this.firstTaint;
  }

  snapshot(): { taint: string | undefined; hasReadPrivate?: true } {
    return {
      taint: this.firstTaint,
      ...(this.firstTaint === undefined && this.#hasReadPrivate && { hasReadPrivate: true }),
    };
  }

  get weight(): number {
    return this.ledger.weight + this.#seen.size;
  }

  add(text: string, source: Source, request: Request): void {
    if (text.trim() === '') return;
    if (taints(source)) this.firstTaint ??= structuredClone(source.label);
    if (source.isOwners && source.returns === 'file') this.#hasReadPrivate = true;
    const digest = createHash('sha256').update(`${source.label}\n${source.named}\n`).update(text).digest('base64');
    if (this.#seen.has(digest)) return;
    if (this.#seen.size < MAX_SEEN) this.#seen.add(digest);
    this.ledger.add(text, source, (value) => request.mentions(value));
  }

  /** Something was read that is not in the index. */
  addUnknown(label: string): void {
    this.firstTaint ??= label;
    this.ledger.partial = true;
  }

  /** The untrusted text that holds the most of those words of a call's arguments that are not the owner's. */
  sourceOf(values: readonly string[], request: Request): string | undefined {
    if (this.firstTaint === undefined) return undefined;
    const text = values
      .slice(0, 8)
      .map((value) => value.slice(0, 200))
      .join(' ');
    const words = eachWord(text).filter((word) => !FILLER.has(word) && !request.words.has(word));
    const holder = this.ledger.likeliestSource(words.take(MAX_WORDS).toArray());
    return holder?.label ?? this.#earlierTaint ?? this.ledger.latestSource?.label ?? this.firstTaint;
  }
}
