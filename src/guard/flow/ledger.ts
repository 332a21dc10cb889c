import { randomInt } from 'node:crypto';
import { Secrets } from './secrets.ts';
import { type Entry, entriesOf, entryOfMail, proseOf } from './structure.ts';
import type { Returns } from '../grants/policy.ts';
import { eachWord } from './scripts.ts';
import { addressesIn, FILLER, fold, linksMeantIn, nameWords, positionsOf, wordSet, wordsIn } from './values.ts';

/** Where some text came from. */
export interface Source {
  /** For people: "the page fetched from …". */
  label: string;
  returns: Exclude<Returns, 'nothing'>;
  /** The owner pointed at it. */
  named: boolean;
  /** It was looked up by words that a stranger wrote and the owner did not. */
  steered?: boolean | undefined;
  /** Who already knows its content: an MCP server, `local`, or `server/repository` for a part of one. */
  holder: string;
  /** The host of a page. */
  host?: string | undefined;
  /** Its links were chosen by a search engine, or typed by the person who is asking. */
  offersLinks?: boolean | undefined;
  /** It is a service's list of its channels, whose names are unique. */
  listsChannels?: boolean | undefined;
  /** Fields that no stranger can write. */
  records?: readonly string[] | undefined;
  /** The model could have shaped it, so nothing in it vouches for anything. */
  mute?: boolean | undefined;
  /** A program printed it, so headers at its start are the service's own. */
  mayBeMail?: boolean | undefined;
  /** The owner keeps it, or pinned it. Reading it taints nothing. */
  isOwners?: boolean | undefined;
  /** What the model sent to get it. An echo of that vouches for nothing. */
  sent?: { values: readonly string[]; words: ReadonlySet<string> } | undefined;
}

/** A field by which people refer to an entry: its id, name, title or sender. */
export interface Label {
  key: string;
  /** Folded. */
  text: string;
  /** Without filler, and never empty. */
  words: string[];
}

/** One document, or one entry of a structured result. */
export interface Passage {
  source: Source;
  named: boolean;
  isEntry: boolean;
  words: Set<number>;
  addresses: string[];
  labels: Label[];
  /** The labels of every entry of the same result, by word. */
  list: Map<string, Label[]>;
}

/** `record`: only the owner could have put it there. `field`: a whole field, which a stranger may have filled. */
export interface Sighting {
  as: 'record' | 'field' | 'prose';
  passage: Passage;
  /** The field is named as a password or a key. */
  isCredential?: boolean;
}

const MAX_WEIGHT = 400_000;
const MAX_SIGHTINGS = 8;
const MAX_FIELD = 600;
const MAX_RECENT = 64;
const MAX_LABELS = 8;
const MAX_LABELS_BY_WORD = 64;
const LABEL_KEY = /^(?:id|number|key|from|sender|author|subject|summary|\w{0,30}(?:name|title))$/i;
const PROSE_KEYS = wordSet(
  'body content text description subject title message comment comments review reviews snippet summary note notes',
);

/** What one conversation has been shown, indexed so that a look-up costs the same however much that is. */
export class Ledger {
  /** Some of what the model has seen is not in the index: it overflowed, or was lost in a restart. */
  partial = false;
  /** How many private passages the model has seen. */
  privatePassages = 0;
  /** Credentials from any private source, and from those that the owner did not point at. */
  readonly secrets = new Secrets();
  readonly unaskedSecrets = new Secrets();
  readonly #seed = randomInt(2 ** 30);
  readonly #sightings = new Map<string, Sighting[]>();
  /** By holder, with `''` for what is public. */
  readonly #words = new Map<string, Set<number>>();
  readonly #prose = new Set<number>();
  readonly #recorded = new Set<number>();
  /** The latest passages that a stranger could have written, oldest first. */
  readonly #recent: Passage[] = [];
  #weight = 0;

  /** Roughly the number of entries held. */
  get weight(): number {
    return this.#weight + this.secrets.size + this.unaskedSecrets.size;
  }

  /** `isNamed` says whether the owner has used a value. */
  add(text: string, source: Source, isNamed: (value: string) => boolean): void {
    const isPrivate = source.returns !== 'page' && source.returns !== 'public';
    if (isPrivate && !(this.secrets.learn(text) && (source.named || this.unaskedSecrets.learn(text))))
      this.partial = true;
    const structured =
      source.returns !== 'page' && source.returns !== 'file'
        ? (source.mayBeMail && entryOfMail(text)) || entriesOf(text)
        : undefined;
    const list = new Map<string, Label[]>();
    const holdsPrivate = isPrivate && source.holder !== 'owner' && !eachWord(text).next().done;
    for (const entry of structured ?? [[{ key: 'text', text: proseOf(text) }]]) {
      if (holdsPrivate) this.privatePassages++;
      if (this.#weight > MAX_WEIGHT) this.partial = true;
      else {
        const own = { words: new Set<number>(), addresses: [], labels: [] };
        this.#addEntry(entry, { source, named: source.named, isEntry: !!structured, list, ...own }, isNamed);
      }
    }
    source.sent = undefined;
  }

  sightings(value: string): readonly Sighting[] {
    return this.#sightings.get(fold(value)) ?? [];
  }

  linkSightings(key: string): readonly Sighting[] {
    return this.#sightings.get(` ${key}`) ?? [];
  }

  /** Whether strangers' running text holds every word of a value, so that a stranger may have picked it. */
  inProse(value: string): boolean {
    return wordsIn(value).every((word) => this.#prose.has(this.#hash(word)));
  }

  /** Whether the owner's own records hold every word of a value. */
  inRecords(value: string): boolean {
    const words = wordsIn(value);
    return words.length > 0 && words.every((word) => this.#recorded.has(this.#hash(word)));
  }

  inPassage(word: string, passage: Passage): boolean {
    return passage.words.has(this.#hash(word));
  }

  /** Who holds a word: `''` if it is public, and `named` for a local source that the owner pointed at. */
  holdersOf(word: string): string[] {
    const hash = this.#hash(word);
    return [...this.#words].filter(([, words]) => words.has(hash)).map(([holder]) => holder);
  }

  get latestSource(): Source | undefined {
    return this.#recent.at(-1)?.source;
  }

  /** The recent untrusted source that holds the most of these words, if any holds one. */
  likeliestSource(words: readonly string[]): Source | undefined {
    const hashes = words.map((word) => this.#hash(word));
    let best: Passage | undefined;
    let most = 0;
    for (const passage of this.#recent) {
      const held = hashes.filter((hash) => passage.words.has(hash)).length;
      // Of two that hold as much, the later may only repeat what the agent took from the earlier.
      if (held > most) [best, most] = [passage, held];
    }
    return best?.source;
  }

  #addEntry(entry: Entry, passage: Passage, isNamed: (value: string) => boolean): void {
    const { source } = passage;
    if (taints(source) && this.#recent.push(passage) > MAX_RECENT) this.#recent.shift();
    for (const { key, text, isKey } of entry) {
      const isRecord = source.returns === 'records' || (!isKey && (source.records?.includes(key) ?? false));
      const isField =
        passage.isEntry &&
        text.length <= MAX_FIELD &&
        !text.includes('\n') &&
        !PROSE_KEYS.has(nameWords(key).at(-1) ?? '') &&
        text.split(' ').length <= 8;
      this.#addWords(text, passage, isRecord && !source.mute ? this.#recorded : isField ? undefined : this.#prose);
      if (source.mute) continue;
      if (passage.isEntry && !isKey && text.length <= 200 && LABEL_KEY.test(key)) this.#addLabel(key, text, passage);
      if (isField)
        this.#sight(fold(text), text, {
          as: isRecord ? 'record' : 'field',
          passage,
          isCredential: /pass(?:word|phrase)|key$|token$/i.test(key),
        });
      if (isField && !isKey && identifies(key, text, isNamed)) passage.named = true;
      const inner = isRecord ? 'record' : isField && /^[^<]*<\S+>$|^\S+$/.test(text) ? 'field' : 'prose';
      for (const link of linksMeantIn(text)) this.#sight(` ${link.key}`, link.text, { as: inner, passage });
      for (const address of addressesIn(text)) {
        if (passage.addresses.length < 1000) passage.addresses.push(structuredClone(address));
        this.#sight(address, address, { as: inner, passage });
      }
    }
  }

  #addLabel(key: string, text: string, passage: Passage): void {
    const words = wordsIn(text).filter((word) => !FILLER.has(word));
    if (words.length === 0 || passage.labels.length >= MAX_LABELS) return;
    const label = structuredClone({ key, text: fold(text), words });
    passage.labels.push(label);
    for (const word of label.words) {
      const known = passage.list.get(word);
      if (!known) passage.list.set(word, [label]);
      else if (known.length < MAX_LABELS_BY_WORD) known.push(label);
    }
    this.#weight += 2 + words.length;
  }

  #addWords(text: string, passage: Passage, kind: Set<number> | undefined): void {
    const { returns, holder } = passage.source;
    const key =
      returns === 'page' || returns === 'public' ? '' : holder === 'local' && passage.source.named ? 'named' : holder;
    const held = this.#words.get(key) ?? new Set();
    this.#words.set(key, held);
    const echoed = passage.source.sent?.words;
    for (const word of eachWord(text)) {
      if (this.#weight > MAX_WEIGHT) return void (this.partial = true);
      const hash = this.#hash(word);
      kind?.add(hash);
      if (passage.words.has(hash) || (key === '' && echoed?.has(word))) continue;
      passage.words.add(hash);
      if (!passage.source.mute || key !== '') held.add(hash);
      this.#weight++;
    }
  }

  #sight(key: string, text: string, sighting: Sighting): void {
    if (
      this.#weight > MAX_WEIGHT ||
      key.length > 2048 ||
      isEcho(fold(text), sighting.passage.source.sent?.values ?? [])
    )
      return;
    const known = this.#sightings.get(key);
    if (known?.at(-1)?.passage === sighting.passage && known.at(-1)?.as === sighting.as) return;
    // A copy, because a slice of a string keeps the whole string in memory.
    if (!known) this.#sightings.set(structuredClone(key), [sighting]);
    else if (known.length < MAX_SIGHTINGS) known.push(sighting);
    else
      known.splice(
        known.findIndex(({ as }) => as !== 'record'),
        1,
        sighting,
      );
    this.#weight += 2 + (key.length >> 5);
  }

  /** Seeded, so that nobody can prepare a word that collides with another. */
  #hash(word: string): number {
    let hash = this.#seed;
    for (let index = 0; index < word.length; index++) {
      hash = Math.imul(hash ^ word.charCodeAt(index), 0x5bd1e995);
      hash ^= hash >>> 15;
    }
    return hash >> 1;
  }
}

/** Whether a stranger could have written any of it. */
export function taints({ returns, mute, isOwners }: Source): boolean {
  return !isOwners && (returns !== 'records' || mute === true);
}

/** The owner points at an entry by naming its author or its place. */
function identifies(key: string, text: string, isNamed: (value: string) => boolean): boolean {
  return /^(?:sender|from|author|channel)$/i.test(key) && !FILLER.has(fold(text)) && isNamed(text);
}

function isEcho(value: string, sent: readonly string[]): boolean {
  return sent.some(
    (argument) =>
      (value.length < 8 ? positionsOf(value, argument).length > 0 : argument.includes(value)) ||
      (argument.length >= 12 && value.includes(argument)),
  );
}
