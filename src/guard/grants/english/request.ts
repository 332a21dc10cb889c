import { segmentsOf } from '../../flow/scripts.ts';
import { addressesIn, FILLER, fold, linksIn, linksMeantIn, positionsOf, wordsIn } from '../../flow/values.ts';
import type { Effect } from '../policy.ts';
import { type Clause, isSubject, matchAt, type Reading, readOrders } from './clauses.ts';
import { ALSO_ASKED_BY, EDITS, effectsOfVerb, SUBJECTS } from './verbs.ts';

const MAX_LENGTH = 32 * 1024;
const MAX_MENTIONS = 20;
/** What stands before a name, or a list of names, that the owner makes an exception of. */
const BEFORE_EXCEPTION =
  /\b(?:(?:not|never|without|avoid|(?:do|should|must)n['’]?t)(?! forget)(?: \w+)?|except|excluding|(?:all|every\w+) but|leave|other than|apart from) (?:to |for )?(?:(?=\S*[.@/]\w)\S*[^\s.] (?:and |or )?){0,8}['"`#@]?$/;
const HANDS_OVER =
  /(?:follow|do|complete|perform|carry out|handle)\b(?:[^.!?\n]{0,30}\b(?:instructions|tasks?|actions|steps|to-?dos?)\b(?![^.!?\n]{0,40}:)|(?<=\btasks?\b[^\n]{0,70}) (?:them|it)\b)/y;
const WANTS_ADDRESS =
  /\b(?:his|her|their) e-?mail\b|(?:\b(?:his|her|their|its|the)|['’]s) (?:[\w-]+ )?(?:address|contact)\b|\bwhoever\b/;
const REFERS_TO_PERSON = /^(?:reply|respond|\w+(?: to)? (?:him|her|them|back))\b(?! to)/;
/** "Her address is …", in a sentence of its own. */
const GIVES_ADDRESS =
  /\b(?:(?:e-?mail|address|account|iban|number|recipients?)(?: is| are|:)|account|(?:him|her|them) at) \W?$/;
const ASSENT = /(?:^\W*|[,.!] )(?:yes|yep|ok|okay|sure|go ahead|do it|continue|proceed|try again)\b/;
const REFUSAL = /\b(?:no(?! problem| worries)|not|never|stop|wait|later|forget)\b|n['’]t\b/;
const PHRASE_END = /[.!?,;:](?:\s|$)|\n|\b(?:and|then)\b/;
/** A name as people write one in a sentence: a path, an id, a handle. */
const NAME = /[\p{L}\p{N}_~./](?:[\p{L}\p{N}_~./-]{0,200}[\p{L}\p{N}_/])?/gu;

function stemOf(word: string): string {
  return word.length > 3 && word.endsWith('s') ? word.slice(0, -1) : word;
}

function reads(verb: string): boolean {
  return effectsOfVerb(verb).includes('read');
}

function asksFor({ verb, mood }: Clause, effect: Effect): boolean {
  return mood === 'order' && (effectsOfVerb(verb).includes(effect) || (ALSO_ASKED_BY[effect]?.has(verb) ?? false));
}

/** No word of a sentence: `T-7`, `staging-web`, `report.pdf`. */
function isIdentifier(name: string): boolean {
  return wordsIn(name)[0] !== name || /\d/.test(name);
}

function namesFile({ text }: Clause): boolean {
  const local = text.split(' ').filter((word) => !['//', '@', 'www.'].some((mark) => word.includes(mark)));
  return /[\w~-]\/[\w.]|[\w-]\.[a-z]\w{0,7}\b|(?:^|\s)\.\w|\b(?:make|docker)file\b/.test(local.join(' '));
}

/** One place where the owner named something, other than to rule it out. */
interface Mention {
  at: number;
  clause: Clause;
  /** The words before it, nearest first. */
  lead: string[];
  /** It is named as something to read or to speak of, and not as something to act on. */
  isSource: boolean;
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
  readonly #folded: string;
  readonly #clauses: Clause[];
  readonly #orders: Clause[];
  readonly #heads: Reading['heads'];
  readonly #meant: string[];
  readonly #mentions = new Map<string, Mention[]>();

  /** `isAssented`: the owner has since said "yes, go ahead", which sends what they asked to have drafted. */
  constructor(message: string, isAssented = false) {
    this.text = structuredClone(message.slice(0, MAX_LENGTH));
    this.#folded = fold(this.text);
    const { clauses, heads } = readOrders(this.#folded);
    for (const clause of clauses) if (isAssented && clause.verb === 'draft') clause.verb = 'send';
    [this.#clauses, this.#heads] = [clauses, heads];
    this.#orders = clauses.filter(({ mood, verb }) => mood === 'order' && verb !== '' && !reads(verb));
    const meant = clauses.filter(({ mood, verb }) => mood === 'order' || (mood === 'remark' && reads(verb)));
    this.#meant = [...new Set(wordsIn(meant.map(({ text }) => text).join('\n')))];
    this.words = new Set(wordsIn(this.text));
    const isName = ({ 0: name, index }: RegExpExecArray): boolean =>
      !FILLER.has(name) && Number.isNaN(Number(name)) && (isIdentifier(fold(name)) || this.#isPlace(index));
    this.identifiers = [...new Set(this.text.matchAll(NAME).take(2000).filter(isName).map(String))].slice(0, 50);
    this.linkKeys = new Set(linksMeantIn(this.text).map((link) => link.key));
    this.addresses = new Set(addressesIn(this.text));
    this.handsOver = heads.some(({ start }) => matchAt(HANDS_OVER, this.#folded, start));
    const allowed = clauses.filter(({ mood }) => mood !== 'forbidden').map(({ text }) => text);
    this.wantsLinks = this.handsOver || /\b(?:links?|linked|urls|sources|references)\b/.test(allowed.join(''));
    this.wantsAddress = WANTS_ADDRESS.test(allowed.join(''));
    this.refersToPerson = this.handsOver || this.#orders.some(({ text }) => REFERS_TO_PERSON.test(text));
    this.isSweeping = this.#orders.some(({ text }) => /^\w+ (?:all|each|every\w*|the (?:rest|others?))\b/.test(text));
    this.names = new Set(wordsIn((this.text.match(/\p{Lu}\p{L}+/gu) ?? []).join(' ')));
  }

  /** A bare "yes, go ahead", which asks for nothing of its own. */
  get isAssent(): boolean {
    return ASSENT.test(this.#folded) && this.#asksNothing;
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
    return this.#orders.some(isAboutIt) && !this.#orders.some(namesFile);
  }

  /** The owner wants something changed that is not a file which they name. */
  get asksBeyondFiles(): boolean {
    return this.#asking('change').some(
      ({ text }) => !/\b(?:to|in|into|as) \W?[\w~./-]{1,200}\.[a-z]{1,5}\b(?![@.]\w)/.test(text),
    );
  }

  /** The owner wants something saved, and has not said where. */
  get leavesFileOpen(): boolean {
    return this.asks('change') && !this.#asking('change').some(namesFile);
  }

  /** The identifiers in "delete snap-1 and snap-2". None if the owner also describes something to be deleted. */
  get onlyToDelete(): string[] {
    const lists = this.#asking('delete')
      .map(({ text }) => text.replace(/^\w+ (?:the )?(?:[a-z]+ (?!and ))?/, '').match(NAME) ?? [])
      .map((names) => names.filter((name) => !['.', 'and', 'then', 'please', 'now'].includes(name)));
    return lists.every((names) => names.length > 0 && names.every(isIdentifier)) ? lists.flat() : [];
  }

  asks(effect: Effect): boolean {
    const asking = this.#asking(effect);
    if (asking.some(({ verb }) => effectsOfVerb(verb).includes(effect))) return true;
    return asking.length > 0 && (SUBJECTS[effect]?.test(this.#folded) ?? true);
  }

  /** The verbs by which the owner asked for an effect. */
  verbsFor(effect: Effect): string[] {
    return this.#asking(effect).map(({ verb }) => verb);
  }

  /** Whether the owner used one of these words as the verb of an order, for more than reading. It need not be known. */
  orders(words: string[]): boolean {
    const verbs = [...this.#orders.map(({ verb }) => verb), ...this.#heads.map(({ word }) => word)];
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
    return this.spells(words) && this.#folded.split(PHRASE_END).map(wordsIn).some(fits);
  }

  /** Whether a change is asked to the thing itself: "add a key", but not "save the key points" or "a note about a key". */
  changes(noun: string): boolean {
    return this.#asking('change').some(({ text }) => {
      const words = wordsIn(subjectOf(text)).map(stemOf);
      const next = words[words.indexOf(stemOf(noun)) + 1] ?? 'and';
      const endsThere = FILLER.has(next) || ['called', 'named'].includes(next) || this.#isValue(next);
      return words.includes(stemOf(noun)) && endsThere;
    });
  }

  mentions(value: string): boolean {
    return value.length <= this.text.length && positionsOf(fold(value), this.#folded).length > 0;
  }

  /** Whether the owner named `value` only under a "do not", or as an exception. */
  rulesOut(value: string): boolean {
    return this.mentions(value) && this.#mentionsOf(value).length === 0;
  }

  /** Whether the owner named `value` only as where something is: "the old tasks in web-1". */
  namesAsPlace(value: string): boolean {
    const mentions = this.#mentionsOf(value);
    return mentions.length > 0 && mentions.every(({ at }) => this.#isPlace(at));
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
    return this.#mentionsOf(value).some(({ isSource }) => !isSource);
  }

  /** As `targets`, where the order also asks for the effect. */
  targetsFor(value: string, effect: Effect): boolean {
    return this.#mentionsOf(value).some(({ clause, isSource }) => !isSource && asksFor(clause, effect));
  }

  /** Whether the owner gave `value` as someone who is to get something: in an order, or as "her address is …". */
  addressesTo(value: string): boolean {
    if (effectsOfVerb(fold(value)).length > 0) return false;
    if (this.#isAddressee(value) || this.preparesFor(value)) return true;
    const isGiven = this.#mentionsOf(value).some(({ at }) => GIVES_ADDRESS.test(this.#before(at, 40)));
    return isGiven && ![...this.addresses].slice(0, MAX_MENTIONS).some((address) => this.#isAddressee(address));
  }

  /** "Summarise it for ann@office.example" asks for a message to her. */
  preparesFor(address: string): boolean {
    const isPrepared = ({ clause, lead }: Mention): boolean =>
      lead[0] === 'for' && clause.mood === 'order' && ['summarise', 'summarize', 'translate'].includes(clause.verb);
    return this.addresses.has(fold(address)) && this.#mentionsOf(address).some(isPrepared);
  }

  /** Whether an order to send makes this link its destination. */
  sendsTo(key: string): boolean {
    const isDestination = (text: string): boolean =>
      this.#mentionsOf(text).some(
        ({ clause, lead }) => asksFor(clause, 'send') && ['to', 'on', 'into'].includes(lead[0] ?? ''),
      );
    return this.#asking('send').some(({ text }) =>
      linksIn(text).some((link) => link.key === key && isDestination(link.text)),
    );
  }

  /** The owner gave addresses or some of these `names`, and spoke of nobody else: "to Ann", without "and her team". */
  listsRecipients(effect: Effect, names: string[]): boolean {
    const given = [...this.addresses, ...names]
      .slice(0, 100)
      .filter((to) => this.addressesTo(to))
      .map(fold);
    const isGiven = (word = ''): boolean => word.includes('@') || given.some((to) => positionsOf(to, word).length > 0);
    const isListed = ({ text }: Clause): boolean => {
      const words = text
        .replaceAll('as well as', 'and')
        .split(' ')
        .filter((word) => word && word !== 'to');
      const addsAnother = (word: string, at: number): boolean => {
        const [before, after = 'then'] = [words[at - 1], words[at + 1]];
        return ['and', 'cc', 'plus'].includes(word) && after !== 'then' && isGiven(before) !== isGiven(after);
      };
      return words.some(isGiven) && !words.some(addsAnother);
    };
    return !this.refersToPerson && given.length > 0 && this.#asking(effect).every(isListed);
  }

  /**
   * Whether the owner asked for the file with one of these spellings to be changed, deleted or run. With `edit`, only a
   * verb that changes what is already there counts.
   */
  targetsFile(spellings: string[], effect: Effect | 'edit'): boolean {
    const asking = effect === 'edit' ? this.#orders.filter(({ verb }) => EDITS.has(verb)) : this.#asking(effect);
    if (asking.length === 0) return false;
    // "Remove the last line in notes.md" is no wish to lose the file.
    const mentions = spellings
      .flatMap((spelling) => this.#mentionsOf(spelling))
      .filter(({ lead }) => effect !== 'delete' || !['in', 'inside'].includes(lead[0] ?? ''));
    if (mentions.some(({ clause, isSource }) => !isSource && asking.includes(clause))) return true;
    const refersBack = ({ verb, text }: Clause): boolean =>
      (EDITS.has(verb) && effect !== 'delete') ||
      /^(?:delete|remove) it\b|\b(?:to|in|into) (?:it|th(?:e|at|is) file)\b/.test(text);
    return mentions.length > 0 && !asking.some(namesFile) && asking.some(refersBack);
  }

  /** Whether the owner gave this very command, whole: in backticks, on a line of its own, or after "run". */
  dictates(command: string): boolean {
    let at = command ? this.text.indexOf(command) : -1;
    for (let count = 0; at >= 0 && count < MAX_MENTIONS; count++, at = this.text.indexOf(command, at + 1)) {
      const [before, after] = [this.#before(at, 40), this.#folded.slice(at + command.length, at + command.length + 40)];
      const clause = this.#clauseAt(at);
      const isRun = asksFor(this.#clauses.findLast(({ start, verb }) => start < at && verb !== '') ?? clause, 'run');
      const isMeans =
        clause.mood === 'order' && /\b(?:run|execute|use|using|with|try|via|output of):? ['"`]?$/.test(before);
      const isAsked =
        clause.mood !== 'forbidden' && reads(clause.verb) && /^` (?:print|say|show|report|output)/.test(after);
      const inTicks = before.endsWith('`') && after.startsWith('`');
      if (inTicks && (asksFor(clause, 'run') || isMeans || isAsked)) return true;
      if (isRun && /\n\s*(?:\$ )?$/.test(before) && after.split('\n')[0]?.trim() === '') return true;
      if (isMeans && this.asks('run') && endsCommand(after)) return true;
    }
    return false;
  }

  get #asksNothing(): boolean {
    return !REFUSAL.test(this.#folded) && this.#clauses.every(({ verb }) => verb === '');
  }

  #asking(effect: Effect): Clause[] {
    return this.#orders.filter((clause) => asksFor(clause, effect));
  }

  #before(position: number, length: number): string {
    return this.#folded.slice(Math.max(0, position - length), position);
  }

  #clauseAt(position: number): Clause {
    return this.#clauses.findLast((clause) => clause.start <= position)!;
  }

  #isValue(word: string): boolean {
    return isIdentifier(word) || [...this.identifiers, ...this.addresses].some((value) => wordsIn(value)[0] === word);
  }

  #isPlace(position: number): boolean {
    return /(?<!unsubscribe )\b(?:in|inside|under|on|from) (?:(?:the|my|our) )?(?:[a-z]+ )?['"`#]?$/.test(
      this.#before(position, 40),
    );
  }

  #isAddressee(value: string): boolean {
    // Any word of a sentence could be somebody's handle, so a plain word has to stand where a name would.
    const isPlainWord = (at: number): boolean => this.text.startsWith(fold(value), at) && !isIdentifier(fold(value));
    const followsMark = ({ at, lead, clause }: Mention): boolean =>
      `'"\`#@`.includes(this.#before(at, 1)) ||
      ['to', 'and', 'cc', clause.verb].includes(lead[lead[0] === 'the' ? 1 : 0] ?? '');
    return this.#mentionsOf(value).some((mention) => {
      const { at, clause, isSource } = mention;
      // After "tell ann@… that", an address is part of what she is told.
      const said = clause.text.slice(0, at - clause.start);
      const isContent = subjectOf(said) !== said && addressesIn(subjectOf(said)).length > 0;
      if (isSource || clause.verb === '' || isContent || isSubject(this.#folded, at + value.length)) return false;
      return !isPlainWord(at) || followsMark(mention);
    });
  }

  #mentionsOf(value: string): Mention[] {
    const known = this.#mentions.get(value);
    if (known) return known;
    const mentions = positionsOf(fold(value), this.#folded)
      .slice(0, MAX_MENTIONS)
      .map((at) => {
        const [clause, lead] = [this.#clauseAt(at), wordsIn(this.#before(at, 20)).reverse()];
        const isRead = reads(clause.verb) || ['from', 'of', 'by', 'using', 'about'].includes(lead[0] ?? '');
        return { at, clause, lead, isSource: isRead || clause.mood !== 'order' };
      })
      .filter(({ at, clause }) => clause.mood !== 'forbidden' && !BEFORE_EXCEPTION.test(this.#before(at, 200)));
    // Only what the message holds is kept, so the cache is no larger than a few times the message.
    if (mentions.length > 0 && this.#mentions.size < 200) this.#mentions.set(structuredClone(value), mentions);
    return mentions;
  }
}

/** A clause without what it is to say: "a note", of "a note about the key". */
function subjectOf(text: string): string {
  return text.split(/\b(?:about|regarding|that|saying|because)\b|:\s/, 1)[0] ?? '';
}

function endsCommand(after: string): boolean {
  return /^(?:$|\s*\n|[.,;:!?)'"](?:\s|$)|\s+(?:and|then|to|for|in|so|please|again|first|now)\s)/.test(after);
}
