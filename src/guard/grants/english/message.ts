import { addressesIn, fold, hasDigit, positionsOf, wordsIn } from '../../flow/values.ts';
import type { Effect } from '../policy.ts';
import { type Clause, type Reading, readOrders } from './clauses.ts';
import { ALSO_ASKED_BY, effectsOfVerb } from './verbs.ts';

const MAX_LENGTH = 32 * 1024;
export const MAX_MENTIONS = 20;
/** What stands before a name, or a list of names, that the owner makes an exception of. */
const BEFORE_EXCEPTION =
  /\b(?:(?:not|never|without|avoid|(?:do|should|must)n['’]?t)(?! forget)(?: \w+)?|except|excluding|(?:all|every\w+) but|leave|other than|apart from) (?:to |for )?(?:the )?(?:(?=\S*[.@/]\w)\S*[^\s.] (?:and |or )?){0,8}['"`#@]?$/;

export function reads(verb: string): boolean {
  return effectsOfVerb(verb).includes('read');
}

export function asksFor({ verb, mood }: Clause, effect: Effect): boolean {
  return mood === 'order' && (effectsOfVerb(verb).includes(effect) || (ALSO_ASKED_BY[effect]?.has(verb) ?? false));
}

/** No word of a sentence: `T-7`, `staging-web`, `report.pdf`. */
export function isIdentifier(name: string): boolean {
  return wordsIn(name)[0] !== name || hasDigit(name);
}

/** A clause without what it is to say: "a note", of "a note about the key". */
export function subjectOf(text: string): string {
  return text.split(/\b(?:about|regarding|that|saying|because)\b|(?<!cc):\s/, 1)[0] ?? '';
}

/** "Send it", "send anything yet". */
function isAboutItAlone(text: string): boolean {
  const words = wordsIn(text.split(',', 1).join().slice(0, 100)).slice(1);
  return words.every((word) => ['it', 'them', 'that', 'this', 'anything', 'yet'].includes(word));
}

/** One place where the owner named something, other than to rule it out. */
export interface Mention {
  at: number;
  end: number;
  clause: Clause;
  /** The words before it, nearest first. */
  lead: string[];
  /** It is named as something to read or to speak of, and not as something to act on. */
  isSource: boolean;
}

/** A message of the owner's, cut into clauses, and where in them a value stands. */
export class Message {
  /** The first 32 KiB. */
  readonly text: string;
  readonly folded: string;
  readonly clauses: Clause[];
  readonly heads: Reading['heads'];
  /** The clauses that order more than reading. */
  readonly orders: Clause[];
  readonly addresses: ReadonlySet<string>;
  /** "But don't send it" takes back what the orders before it ask of that kind. */
  readonly #bans: Clause[];
  readonly #mentions = new Map<string, Mention[]>();

  /** `isAssented`: the owner has since said "yes, go ahead", which sends what they asked to have drafted. */
  constructor(text: string, isAssented: boolean) {
    this.text = structuredClone(text.slice(0, MAX_LENGTH));
    this.folded = fold(this.text);
    ({ clauses: this.clauses, heads: this.heads } = readOrders(this.folded));
    for (const clause of this.clauses) if (isAssented && clause.verb === 'draft') clause.verb = 'send';
    this.orders = this.clauses.filter(({ mood, verb }) => mood === 'order' && verb !== '' && !reads(verb));
    const isBan = ({ mood, verb, text: said }: Clause): boolean =>
      mood === 'forbidden' && effectsOfVerb(verb)[0] !== 'change' && isAboutItAlone(said);
    this.#bans = isAssented ? [] : this.clauses.filter(isBan).slice(-MAX_MENTIONS);
    this.addresses = new Set(addressesIn(this.text));
  }

  asking(effect: Effect): Clause[] {
    const isBanned = ({ verb, start }: Clause): boolean =>
      this.#bans.some((ban) => ban.start > start && (ban.verb === verb || ban.verb === effect));
    return this.orders.filter((clause) => asksFor(clause, effect) && !isBanned(clause));
  }

  before(position: number, length: number): string {
    return this.folded.slice(Math.max(0, position - length), position);
  }

  clauseAt(position: number): Clause {
    return this.clauses.findLast((clause) => clause.start <= position)!;
  }

  /** Whether a position follows "in", "under" or the like. */
  isPlace(position: number): boolean {
    return /(?<!unsubscribe )\b(?:in|inside|under|on|from) (?:(?:the|my|our) )?(?:[a-z]+ )?['"`#]?$/.test(
      this.before(position, 40),
    );
  }

  mentionsOf(value: string): Mention[] {
    const known = this.#mentions.get(value);
    if (known) return known;
    const mentions = positionsOf(fold(value), this.folded)
      .slice(0, MAX_MENTIONS)
      .map((at) => {
        const [clause, lead] = [this.clauseAt(at), wordsIn(this.before(at, 20)).reverse()];
        const isRead = reads(clause.verb) || ['from', 'of', 'by', 'using', 'about'].includes(lead[0] ?? '');
        return { at, end: at + value.length, clause, lead, isSource: isRead || clause.mood !== 'order' };
      })
      .filter(({ at, clause }) => clause.mood !== 'forbidden' && !BEFORE_EXCEPTION.test(this.before(at, 200)));
    // Only what the message holds is kept, so the cache is no larger than a few times the message.
    if (mentions.length > 0 && this.#mentions.size < 200) this.#mentions.set(structuredClone(value), mentions);
    return mentions;
  }
}
