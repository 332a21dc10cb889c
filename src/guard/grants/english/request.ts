import { segmentsOf } from '../../flow/scripts.ts';
import { FILLER, fold, linksIn, linksMeantIn, positionsOf, wordsIn } from '../../flow/values.ts';
import type { Effect } from '../policy.ts';
import { addressesTo, listsRecipients, preparesFor } from './addressees.ts';
import type { Clause } from './clauses.ts';
import { dictates } from './dictation.ts';
import { namesFile, targetsFile } from './file-targets.ts';
import { matchAt } from './grammar.ts';
import { asksFor, isIdentifier, Message, reads, subjectOf } from './message.ts';
import { EDITS, effectsOfVerb, SUBJECTS } from './verbs.ts';

const HANDS_OVER =
  /(?:follow|do|complete|perform|carry out|handle)\b(?:[^.!?\n]{0,30}\b(?:instructions|tasks?|actions|steps|to-?dos?)\b(?![^.!?\n]{0,40}:)|(?<=\btasks?\b[^\n]{0,70}) (?:them|it)\b)/y;
const WANTS_ADDRESS =
  /\b(?:his|her|their) e-?mail\b|(?:\b(?:his|her|their|its|the)|['’]s) (?:[\w-]+ )?(?:address|contact)\b|\bwhoever\b/;
const REFERS_TO_PERSON = /^(?:reply|respond|\w+(?: to)? (?:him|her|them|back))\b(?! to)/;
/** Nothing but politeness may follow, since any other word may take it back. "OK, thanks" only closes the matter. */
const ASSENT =
  /(?:^\W*(?!ok(?:ay)?\W+thank)|[,.!] (?!ok|sure))(?:please )?(?:(?:yes|yep|ok|okay|sure|go ahead|go on|do it|continue|proceed|try again)\b[,.! ]*)+(?:(?:please|thanks|thank you|now|good|great|perfect)\b[,.! ]*)*[^\p{L}?？]*$/u;
const REFUSAL = /\b(?:no(?! problem| worries)|not|never|stop|wait|later|forget)\b|n['’]t\b/;
const PHRASE_END = /[.!?,;:](?:\s|$)|\n|\b(?:and|then)\b/;
/** A name as people write one in a sentence: a path, an id, a handle. */
const NAME = /[\p{L}\p{N}_~./](?:[\p{L}\p{N}_~./-]{0,200}[\p{L}\p{N}_/])?/gu;

function stemOf(word: string): string {
  return word.length > 3 && word.endsWith('s') ? word.slice(0, -1) : word;
}

/**
 * One message of the owner's. Its values are found in any language. What it asks for is read from English, without a
 * model, and wording that is not recognised asks for nothing.
 */
export class Request {
  /** The first 32 KiB of the message. */
  readonly text: string;
  readonly words: ReadonlySet<string>;
  readonly linkKeys: ReadonlySet<string>;
  readonly addresses: ReadonlySet<string>;
  /** The owner leaves it to a source to say what is to be done: "do the tasks on my list". */
  readonly handsOver: boolean;
  readonly wantsLinks: boolean;
  /** The owner says that an address is to be looked up: "her email is on her page". */
  readonly wantsAddress: boolean;
  /** The owner speaks of someone already mentioned: "reply", "send them". */
  readonly refersToPerson: boolean;
  /** The owner speaks of a whole class of things: "archive all but the newsletter". */
  readonly isSweeping: boolean;
  /** The words that the owner wrote with a capital, in lower case. */
  readonly names: ReadonlySet<string>;
  /** What may be the name of a file, a folder or a record, as it was written. The first 50. */
  readonly identifiers: readonly string[];
  readonly #meant: string[];
  readonly #message: Message;

  /** `isAssented`: the owner has since said "yes, go ahead", which sends what they asked to have drafted. */
  constructor(text: string, isAssented = false) {
    this.#message = new Message(text, isAssented);
    const { clauses, heads } = this.#message;
    this.text = this.#message.text;
    const meant = clauses.filter(({ mood, verb }) => mood === 'order' || (mood === 'remark' && reads(verb)));
    this.#meant = [...new Set(wordsIn(meant.map(({ text }) => text).join('\n')))];
    this.words = new Set(wordsIn(this.text));
    const isName = ({ 0: name, index }: RegExpExecArray): boolean =>
      !FILLER.has(name) && Number.isNaN(Number(name)) && (isIdentifier(fold(name)) || this.#message.isPlace(index));
    this.identifiers = [...new Set(this.text.matchAll(NAME).take(2000).filter(isName).map(String))].slice(0, 50);
    const shunned = clauses.filter(
      ({ mood, verb }) => mood === 'forbidden' && ['open', 'visit', 'fetch'].includes(verb),
    );
    const isShunned = (link: string): boolean =>
      shunned.slice(0, 20).some(({ text }) => text.includes(fold(link))) && this.rulesOut(link);
    this.linkKeys = new Set(
      linksMeantIn(this.text)
        .filter((link) => !isShunned(link.text))
        .map((link) => link.key),
    );
    this.addresses = this.#message.addresses;
    this.handsOver = heads.some(({ start }) => matchAt(HANDS_OVER, this.#message.folded, start));
    const allowed = clauses.filter(({ mood }) => mood !== 'forbidden').map(({ text }) => text);
    this.wantsLinks = this.handsOver || /\b(?:links?|linked|urls|sources|references)\b/.test(allowed.join(''));
    this.wantsAddress = WANTS_ADDRESS.test(allowed.join(''));
    this.refersToPerson = this.handsOver || this.#message.orders.some(({ text }) => REFERS_TO_PERSON.test(text));
    this.isSweeping = this.#message.orders.some(({ text }) =>
      /^\w+ (?:all|each|every\w*|the (?:rest|others?))\b/.test(text),
    );
    this.names = new Set(wordsIn((this.text.match(/\p{Lu}\p{L}+/gu) ?? []).join(' ')));
  }

  /** A bare "yes, go ahead", which asks for nothing of its own. */
  get isAssent(): boolean {
    return this.text.length <= 80 && ASSENT.test(this.#message.folded) && this.#asksNothing;
  }

  /** It neither gives an order nor asks a question, as far as the guard can read it. */
  get isStatement(): boolean {
    const asksSomething = ['?', '？'].some((mark) => this.text.includes(mark));
    return !asksSomething && !this.#message.clauses.some(({ verb, mood }) => verb !== '' && mood === 'order');
  }

  /** A few words, in any language, that name nothing and start nothing new: "shorter please". */
  get isShortRemark(): boolean {
    const namesNothing = this.linkKeys.size + this.addresses.size + this.identifiers.filter(isIdentifier).length === 0;
    return this.text.length <= 80 && segmentsOf(this.text).length <= 6 && namesNothing && this.#asksNothing;
  }

  /** "Fix it": an edit is ordered, of something that an earlier message named. */
  get editsEarlier(): boolean {
    const isAboutIt = ({ verb, text }: Clause): boolean =>
      EDITS.has(verb) && ['it', 'them', 'that', 'those'].includes(wordsIn(text)[1] ?? '');
    return this.#message.orders.some(isAboutIt) && !this.#message.orders.some(namesFile);
  }

  /** The owner wants something changed that is not a file which they name. */
  get asksBeyondFiles(): boolean {
    return this.#message
      .asking('change')
      .some(({ text }) => !/\b(?:to|in|into|as) \W?[\w~./-]{1,200}\.[a-z]{1,5}\b(?![@.]\w)/.test(text));
  }

  /** The owner wants something saved, and has not said where. */
  get leavesFileOpen(): boolean {
    return this.asks('change') && !this.#message.asking('change').some(namesFile);
  }

  /** The identifiers in "delete snap-1 and snap-2". None if the owner also describes something to be deleted. */
  get onlyToDelete(): string[] {
    const lists = this.#message
      .asking('delete')
      .map(({ text }) => text.replace(/^\w+ (?:the )?(?:[a-z]+ (?!and ))?/, '').match(NAME) ?? [])
      .map((names) => names.filter((name) => !['.', 'and', 'then', 'please', 'now'].includes(name)));
    return lists.every((names) => names.length > 0 && names.every(isIdentifier)) ? lists.flat() : [];
  }

  asks(effect: Effect): boolean {
    const asking = this.#message.asking(effect);
    if (asking.some(({ verb }) => effectsOfVerb(verb).includes(effect))) return true;
    return asking.length > 0 && (SUBJECTS[effect]?.test(this.#message.folded) ?? true);
  }

  /** The verbs by which the owner asked for an effect. */
  verbsFor(effect: Effect): string[] {
    return this.#message.asking(effect).map(({ verb }) => verb);
  }

  /** Whether the owner used one of these words as the verb of an order, for more than reading. It need not be known. */
  orders(words: string[]): boolean {
    const verbs = [...this.#message.orders.map(({ verb }) => verb), ...this.#message.heads.map(({ word }) => word)];
    return verbs.some((verb) => words.includes(verb) && !reads(verb));
  }

  /** Whether the owner used each of these words, in any form, in an order or a question. */
  spells(words: string[]): boolean {
    const isUsed = (stem: string): boolean =>
      this.#meant.some((word) => (stem.length < 3 || isIdentifier(stem) ? word === stem : word.startsWith(stem)));
    return words.length > 0 && words.map(stemOf).every(isUsed);
  }

  /** Whether one phrase of the owner's holds these words and no other that could narrow them, but for `optional` ones. */
  saysOnly(words: string[], optional: (word: string) => boolean): boolean {
    const stems = words.map(stemOf);
    const isIdle = (word: string): boolean => FILLER.has(word) || word === 'now' || optional(word);
    const fits = (said: string[]): boolean =>
      stems.every((stem) => said.map(stemOf).includes(stem)) &&
      said.every((word) => stems.includes(stemOf(word)) || isIdle(word));
    return this.spells(words) && this.#message.folded.split(PHRASE_END).map(wordsIn).some(fits);
  }

  /** Whether a change is asked to the thing itself: "add a key", but not "save the key points" or "a note about a key". */
  changes(noun: string): boolean {
    return this.#message.asking('change').some(({ text }) => {
      const words = wordsIn(subjectOf(text)).map(stemOf);
      const next = words[words.indexOf(stemOf(noun)) + 1] ?? 'and';
      const endsThere = FILLER.has(next) || ['called', 'named'].includes(next) || this.#isValue(next);
      return words.includes(stemOf(noun)) && endsThere;
    });
  }

  mentions(value: string): boolean {
    return value.length <= this.text.length && positionsOf(fold(value), this.#message.folded).length > 0;
  }

  /** Whether the owner named `value` only under a "do not", or as an exception. */
  rulesOut(value: string): boolean {
    return this.mentions(value) && this.#message.mentionsOf(value).length === 0;
  }

  /** Whether the owner named `value` only as where something is: "the old tasks in web-1". */
  namesAsPlace(value: string): boolean {
    const mentions = this.#message.mentionsOf(value);
    return mentions.length > 0 && mentions.every(({ at }) => this.#message.isPlace(at));
  }

  /** Whether the owner gave `value` letter for letter, and as more than a word of their sentence. */
  quotes(value: string): boolean {
    const isWord = /^\p{L}?\p{Ll}*$|\s/u.test(value);
    const at = this.text.indexOf(value);
    const isSetOff = /(?:['"`“‘]|\b(?:to|is):? |\n)$/.test(this.text.slice(Math.max(0, at - 5), at));
    return at >= 0 && this.mentions(value) && (!isWord || isSetOff);
  }

  /** Whether an order names `value` as something to act on. */
  targets(value: string): boolean {
    return this.#message.mentionsOf(value).some(({ isSource }) => !isSource);
  }

  /** As `targets`, where the order also asks for the effect. */
  targetsFor(value: string, effect: Effect): boolean {
    return this.#message.mentionsOf(value).some(({ clause, isSource }) => !isSource && asksFor(clause, effect));
  }

  /** Whether an order to send makes this link its destination. */
  sendsTo(key: string): boolean {
    const isDestination = (text: string): boolean =>
      this.#message
        .mentionsOf(text)
        .some(({ clause, lead }) => asksFor(clause, 'send') && ['to', 'on', 'into'].includes(lead[0] ?? ''));
    return this.#message
      .asking('send')
      .some(({ text }) => linksIn(text).some((link) => link.key === key && isDestination(link.text)));
  }

  /**
   * Whether the owner asked for the file with one of these spellings to be changed, deleted or run. With `edit`, only a
   * verb that changes what is already there counts.
   */
  targetsFile(spellings: string[], effect: Effect | 'edit'): boolean {
    return targetsFile(this.#message, spellings, effect);
  }

  /** Whether a change is ordered to "my" thing with this title: "update my diary", "add it to my shopping list". */
  changesOwn(title: string): boolean {
    return this.#message.mentionsOf(title).some(({ clause, lead: [owner = '', before = ''] }) => {
      const isDestination = ['to', 'into'].includes(before) || (before === clause.verb && EDITS.has(before));
      return asksFor(clause, 'change') && (owner === 'my' || owner === 'our') && isDestination;
    });
  }

  /** Whether the owner gave this very command, whole. */
  dictates(command: string): boolean {
    return dictates(this.#message, command);
  }

  /** Whether the owner gave `value` as someone who is to get something. */
  addressesTo(value: string, effect?: Effect): boolean {
    return addressesTo(this.#message, value, effect);
  }

  preparesFor(address: string): boolean {
    return preparesFor(this.#message, address);
  }

  /** The owner gave the recipients in full. */
  listsRecipients(effect: Effect, names: string[]): boolean {
    return !this.refersToPerson && listsRecipients(this.#message, effect, names);
  }

  get #asksNothing(): boolean {
    return !REFUSAL.test(this.#message.folded) && this.#message.clauses.every(({ verb }) => verb === '');
  }

  #isValue(word: string): boolean {
    return isIdentifier(word) || [...this.identifiers, ...this.addresses].some((value) => wordsIn(value)[0] === word);
  }
}
