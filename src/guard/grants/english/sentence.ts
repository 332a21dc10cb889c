/** Reads one sentence from left to right, and gives each of its verbs a mood. */
import { FILLER, wordSet } from '../../flow/values.ts';
import { DETERMINERS, isNegation, isSubject, matchAt, PARTICLES } from './grammar.ts';
import { ALSO_NOUNS, effectsOfVerb } from './verbs.ts';

export type Mood = 'order' | 'forbidden' | 'remark';

/** A verb of the owner's, with the text up to the next verb or the end of the sentence. */
export interface Clause {
  /** Empty at the start of a sentence, before any known verb. */
  verb: string;
  start: number;
  text: string;
  mood: Mood;
}

export interface Reading {
  clauses: Clause[];
  /** Each word that stands where an order's verb would, known to the vocabulary or not. */
  heads: { word: string; start: number }[];
}

/** The ways of asking that are recognised, besides a bare verb. */
const ASKING =
  /(?:please|kindly|(?:can|could|would|will) you|is it possible to|(?:i|we)(?:['’]d| would| also| just| still)? (?:want|need|like|have)(?: you)? to|you (?:should|must|need to|have to|(?:can|may)(?!['’]t))|(?:want|need) you to|(?:make|be) sure (?:to|you)|(?:don['’]?t|do not) forget to|remember to|try to|help me(?: to)?|let['’]?s|go ahead(?: and)?)\b/y;
const JOINERS = wordSet('and or then ( - – —');
/** After one of these, "and" goes on with a statement and starts no order. */
const HEDGE = /^(?:can(?:not)?|could|would|will|might|may|should|did|no(?:body)?|\w+n['’]t)$/;
const REPORTING = /^(?:says?|said|wr(?:ote|ites)|reads|ask(?:s|ed)|t(?:ells|old)|claims|suggests?|wants)$/;
/** After a comma, the rest of "do not edit, move or delete". */
const LIST_GOES_ON = /,(?: \w+,){0,8}(?: \w+)? n?or /y;
/** Orders that mean a verb of the vocabulary. A tool's name with one of these words in it does not. */
const PHRASE =
  /(?<create>open an? (?:new )?(?:issue|ticket|pull request|pr)\b)|(?<add>leave an? (?:\w+ )?(?:comment|note|review)\b)|(?<mark>assign |tag )|(?<send>cc |let (?!me |us )\S+ know)|(?<edit>comment out )|(?<show>(?:tell|give|answer|update) (?:me|us)\b)|(?<reservation>make an? (?:\w+ )?reservation)|(?<refund>(?:request|ask for) a refund)|(?<order>place (?:an|the) order)|(?<delegate>(?:use|have|ask) (?:\w+ )?subagents?)/y;

export class Sentence {
  readonly #text: string;
  readonly #reading: Reading;
  readonly #words: string[] = [];
  /** A question orders nothing, unless it is a recognised way of asking. */
  #isQuestion: boolean;
  /** The mood that a verb gets if it heads the current phrase. */
  #mood: Mood;
  /** The mood of everything from here on, after a colon or a reporting verb has begun someone else's words. */
  #fixed: Mood | undefined;
  #atHead = true;
  #hasOrder = false;
  inQuotes: boolean;
  /** "Never, ever, delete it": a prohibition that has yet to reach its verb outlasts a comma. */
  #awaitsVerb = false;

  constructor(
    text: string,
    reading: Reading,
    from: { start: number; isQuestion: boolean; fixed: Mood | undefined; inQuotes: boolean },
  ) {
    this.#text = text;
    this.#reading = reading;
    this.#isQuestion = from.isQuestion;
    this.#fixed = from.fixed;
    this.inQuotes = from.inQuotes;
    this.#mood = from.fixed ?? 'order';
    this.#begin('', from.start, from.fixed ?? 'remark');
  }

  /** The mood of the lines that follow, if this one ends in a colon. */
  get passesOn(): Mood | undefined {
    return this.#words.at(-1) === ':' ? this.#fixed : undefined;
  }

  /** "Actually, don't" withdraws the order before it. */
  get takesBack(): boolean {
    const ending = this.#words.slice(-2).join(' ').replace('’', "'");
    return this.#words.length <= 4 && (ending.endsWith("don't") || ending === 'do not');
  }

  /** Takes the token at `at`. Returns where to go on. */
  read(token: string, at: number): number {
    const asking = this.#mayAskAt(token) ? matchAt(ASKING, this.#text, at) : null;
    if (asking) {
      [this.#atHead, this.#isQuestion] = [true, false];
      if (!this.#awaitsVerb) this.#mood = 'order';
    } else if (!this.#readPunctuation(token, at)) this.#readWord(token.replace('e-mail', 'email'), at);
    this.#words.push(token);
    return at + (asking?.[0] ?? token).length;
  }

  get #isConditional(): boolean {
    return !this.#hasOrder && ['if', 'when', 'once', 'after'].includes(this.#words[0] ?? '');
  }

  /** Words in another language may well say "do not". */
  get #isEnglish(): boolean {
    const recent = this.#words.slice(-20);
    const isCommon = (word: string): boolean =>
      word.length > 1 && (FILLER.has(word.split("'", 1)[0] ?? '') || word.includes("'"));
    return this.#hasOrder || this.#atHead || recent.length <= 1 || recent.some(isCommon) || recent.at(-1) === 'good';
  }

  #mayAskAt(token: string): boolean {
    return this.#atHead || (token === 'please' && this.#isConditional);
  }

  #begin(verb: string, start: number, mood: Mood): void {
    this.#reading.clauses.push({ verb, start, mood, text: '' });
  }

  #readPunctuation(token: string, at: number): boolean {
    const isReported = REPORTING.test(this.#words.at(-1) ?? '');
    // A quotation mark after a number stands for inches.
    if ('"“”'.includes(token)) this.inQuotes = !this.inQuotes && !Number(this.#text.charAt(at - 1));
    else if (token === ':') this.#fixed ??= this.#moodAfterColon(isReported);
    else if (token === ',' && isReported) this.#fixed ??= 'remark';
    else if (token === ',') {
      if (!this.#awaitsVerb && !matchAt(LIST_GOES_ON, this.#text, at))
        this.#mood = this.#isEnglish ? 'order' : 'remark';
    } else if ([';', 'but', 'so'].includes(token)) [this.#mood, this.#awaitsVerb] = ['order', false];
    else if (!JOINERS.has(token)) return false;
    this.#atHead = true;
    return true;
  }

  /** A colon begins a quotation or a message's text, unless it follows a label or announces a list of tasks. */
  #moodAfterColon(isReported: boolean): Mood | undefined {
    if (this.#mood === 'forbidden') return 'forbidden';
    const listsTasks = this.#words.some((word) => ['tasks', 'steps', 'things', 'do'].includes(word));
    const isLabel = this.#words.length === 1 && ['task', 'todo', 'then', 'also', 'next'].includes(this.#words[0] ?? '');
    return !isReported && this.#mood === 'order' && (listsTasks || isLabel) ? undefined : 'remark';
  }

  #readWord(word: string, at: number): void {
    const previous = this.#words.at(-1) ?? '';
    if (this.#atHead && (PARTICLES.has(word) || Number.isInteger(Number(word)))) return;
    const atHead = this.#atHead || this.#endsPreamble(previous);
    if (atHead && !this.#atHead && this.#mood === 'remark') this.#mood = 'order';
    this.#atHead = false;
    if (word === 'no' && this.#words.length === 1 && ['under', 'on', 'at', 'by', 'in'].includes(previous))
      [this.#mood, this.#awaitsVerb] = ['forbidden', true];
    else if (isNegation(word) && previous !== 'if') {
      this.#awaitsVerb = ['', 'do', 'must', 'should', 'you', 'please'].includes(previous);
      [this.#mood, this.#atHead] = ['forbidden', this.#awaitsVerb];
    } else if (atHead) this.#readHead(word, at);
    else if (isVerb(word, previous)) this.#readSpokenOf(word, at);
    if (this.#mood === 'order' && this.#startsStatement(word, previous)) this.#mood = 'remark';
  }

  /** Whether an "and" after this word goes on with a statement, or with what someone else is to do. */
  #startsStatement(word: string, previous: string): boolean {
    const isInfinitive = previous === 'to' && !FILLER.has(word);
    if (this.#hasOrder) return isInfinitive && ['remind', 'tell', 'ask'].includes(this.#words.at(-3) ?? '');
    const isSpeaker = previous === '' && ['i', 'we', 'you', 'he', 'she', 'they'].includes(word);
    return !this.#startsWithOrder && (isSpeaker || REPORTING.test(word) || HEDGE.test(word) || isInfinitive);
  }

  /** "When you are done delete it" and "use the coupon to buy it" have an order with no mark before it. */
  #endsPreamble(previous: string): boolean {
    const last = this.#reading.clauses.at(-1);
    if (previous === 'to')
      return last?.mood === 'order' && last.verb === '' && this.#text.startsWith('use ', last.start);
    return this.#isConditional && ['it', 'them', 'done', 'finished'].includes(previous);
  }

  /** "Go to news.example and …" has begun with an order, though the vocabulary lacks its verb. */
  get #startsWithOrder(): boolean {
    return this.#words.length <= 2 && this.#words[1] === 'to';
  }

  #readHead(word: string, at: number): void {
    const groups = Object.entries(matchAt(PHRASE, this.#text, at)?.groups ?? {});
    const verb = groups.find(([, words]) => words !== undefined)?.[0] ?? word;
    const isKnown = effectsOfVerb(verb).length > 0 || verb === 'give' || verb === 'reset';
    const mayBeNoun = !isKnown || ALSO_NOUNS.has(verb);
    const isSpokenOf = this.#isQuestion || this.inQuotes || (mayBeNoun && isSubject(this.#text, at + word.length));
    const wanted = this.#fixed ?? this.#mood;
    const mood = wanted === 'order' && isSpokenOf ? 'remark' : wanted;
    const isHead = mood === 'order' && (!FILLER.has(word) || (word === 'do' && !this.#text.startsWith(' not', at + 2)));
    if (isHead) this.#reading.heads.push({ word, start: at });
    if (isKnown || (isHead && this.#reading.clauses.at(-1)?.mood !== 'order'))
      this.#begin(isKnown ? verb : '', at, mood);
    if (!isKnown) return;
    this.#awaitsVerb = false;
    this.#hasOrder ||= mood === 'order';
  }

  /** A verb in the middle of a phrase, as in "it would be a disaster to delete it". */
  #readSpokenOf(verb: string, at: number): void {
    const isForbidden = (this.#fixed ?? this.#mood) === 'forbidden';
    this.#begin(verb, at, isForbidden ? 'forbidden' : 'remark');
    this.#awaitsVerb = false;
    // "Read it to see the price and send it on" goes on with the order. "How to open and delete it" does not.
    const isAside = effectsOfVerb(verb).includes('read') && !this.#text.startsWith(' and ', at + verb.length);
    if (!isForbidden && !(this.#hasOrder && isAside)) this.#mood = 'remark';
  }
}

function isVerb(word: string, previous: string): boolean {
  if (effectsOfVerb(word).length === 0) return false;
  const followsVerbMark = previous === 'to' || HEDGE.test(previous) || isNegation(previous);
  return ALSO_NOUNS.has(word) ? followsVerbMark : !DETERMINERS.includes(previous);
}
