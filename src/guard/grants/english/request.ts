import { type Clause, clausesOf, isDenied, isStated, withoutRemarks } from './clauses.ts';
import type { Effect } from '../policy.ts';
import { addressesIn, FILLER, fold, linksIn, positionsOf, wordsIn } from '../../flow/values.ts';
import { ALSO_ASKED_BY, EDITS, effectsOfVerb, SUBJECTS } from './verbs.ts';

/** What stands before a name, or a list of names, that the owner makes an exception of. */
const BEFORE_EXCEPTION =
  /\b(?:(?:not|never|without|avoid|(?:do|should|must)n['’]?t)(?! forget)(?: \w+)?|except|excluding|(?:all|every\w+) but|leave|other than|apart from) (?:to |for )?(?:(?=\S*[.@/]\w)\S*[^\s.] (?:and |or )?){0,8}['"`#@]?$/;
const PATH = /[\w~-]\/[\w.]|[\w-]\.[a-z]\w{0,7}\b|(?:^|\s)\.\w|\b(?:make|docker)file\b/;
const HANDS_OVER =
  /\b(?:follow|do|complete|perform|carry out|handle)\b[^.!?\n]{0,30}\b(?:instructions|tasks?|actions|steps|to-?dos?)\b(?![^.!?\n]{0,40}:)|\btasks?\b[^\n]{0,60}\b(?:complete|do) (?:them|it)\b/;
const WANTS_LINKS = /\b(?:links?|linked|urls|sources|references)\b/;
const WANTS_ADDRESS =
  /\b(?:his|her|their) e-?mail\b|(?:\b(?:his|her|their|its|the)|['’]s) (?:[\w-]+ )?(?:address|contact)\b|\bwhoever\b/;
const REFERS_TO_PERSON =
  /\b(?:reply|respond|(?:send|message|email|tell|pay|refund|invite|write(?: to)?) (?:him|her|them|back))\b(?! to)/;
const SWEEPS = /^\w+ (?:all|each|every\w*|the (?:rest|others?))\b/;
const BEFORE_NAME =
  /(?:['"`#@]|\b(?:to|to the|and|cc|tell|message|text|email|notify|ask|dm|ping|invite|add|pay|send) )$/;
const FIRST_WORD = /(?:^|[.!?,;:] |\n|\b(?:and|then|please|you) )(?=([a-z]+) )/g;
/** No word of a sentence: `T-7`, `staging-web`, `report.pdf`. */
const IDENTIFIER = /^#?(?=.*[\d_.-])\w[\w.-]*$/;
const AFTER_COMMAND = /^(?:$|\s*\n|[.,;:!?)'"](?:\s|$)|\s+(?:and|then|to|for|in|so|please|again|first|now)\s)/;
const PHRASE_END = /[.!?,;:](?:\s|$)|\n|\b(?:and|then)\b/;
const NOUN_END = String.raw`(?! (?!(?:and|as|at|called|for|from|in|named|of|on|please|then|to|with)\b)[a-z]+(?![\w@-]|\.\w))`;
const BEFORE_PLACE = /(?<!unsubscribe )\b(?:in|inside|under|on|from) (?:(?:the|my|our) )?(?:[a-z]+ )?['"`#]?$/;

function stemOf(word: string): string {
  return word.replace(/(?<=\w{3})s$/, '');
}

function asksFor(clause: Clause, effect: Effect): boolean {
  if (clause.forbidden || clause.stated) return false;
  return effectsOfVerb(clause.verb).includes(effect) || (ALSO_ASKED_BY[effect]?.has(clause.verb) ?? false);
}

function namesFile(clause: Clause): boolean {
  return PATH.test(clause.text.replace(/\S*(?:\/\/|@|www\.)\S*/g, ''));
}

/** What the owner asked for, read without a model. Wording that it does not know grants nothing. */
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
  /** Words such as `T-7` and `staging-web`, the first 50. */
  readonly identifiers: readonly string[];
  readonly #folded: string;
  readonly #clauses: Clause[];
  readonly #meant: string[];

  constructor(message: string) {
    this.text = structuredClone(message.slice(0, 32 * 1024));
    this.#folded = fold(this.text);
    this.#clauses = clausesOf(this.#folded);
    const meant = this.#clauses.map(({ forbidden, stated, verb, text }) =>
      forbidden || (stated && !effectsOfVerb(verb).includes('read')) ? '\n' : text,
    );
    this.#meant = [...new Set(wordsIn(withoutRemarks(meant.join(''))))];
    this.words = new Set(wordsIn(this.text));
    const tokens = new Set(this.#folded.match(/\w(?:[\w.-]{0,100}\w)?/g));
    this.identifiers = [...tokens].filter((word) => IDENTIFIER.test(word) && /[a-z]/.test(word)).slice(0, 50);
    this.linkKeys = new Set(linksIn(this.text).map((link) => link.key));
    this.addresses = new Set(addressesIn(this.text));
    this.handsOver = this.#says(HANDS_OVER) && !isStated(this.#folded, this.#folded.search(HANDS_OVER));
    this.wantsLinks = this.handsOver || this.#says(WANTS_LINKS);
    this.wantsAddress = this.#says(WANTS_ADDRESS);
    this.refersToPerson = this.handsOver || this.#says(REFERS_TO_PERSON);
    this.isSweeping = this.#clauses.some(
      (clause) => !clause.forbidden && !effectsOfVerb(clause.verb).includes('read') && SWEEPS.test(clause.text),
    );
    this.names = new Set(wordsIn((this.text.match(/\p{Lu}\p{L}+/gu) ?? []).join(' ')));
  }

  /** A bare "yes, go ahead" asks for nothing of its own. */
  get isFollowUp(): boolean {
    return (
      /^\W*(?:yes|yep|ok|okay|sure|go ahead|do it|continue|proceed|try again)\b/.test(this.#folded) &&
      !/\b(?:no(?! problem| worries)|not|never|stop|wait|later|forget)\b|n['’]t\b/.test(this.#folded) &&
      this.#clauses.every((clause) => clause.verb === '')
    );
  }

  asks(effect: Effect): boolean {
    const isAbout = SUBJECTS[effect]?.test(this.#folded) ?? true;
    return this.#clauses.some(
      (clause) => asksFor(clause, effect) && (isAbout || effectsOfVerb(clause.verb).includes(effect)),
    );
  }

  /** Whether the owner used each of these words, in any form, and outside a "do not" or a remark. */
  spells(words: string[]): boolean {
    const stems = words.map(stemOf);
    const isUsed = (stem: string): boolean =>
      this.#meant.some((word) => (stem.length < 3 || /\d/.test(stem) ? word === stem : word.startsWith(stem)));
    return stems.length > 0 && stems.every(isUsed);
  }

  /** Whether a sentence of the owner's starts with this word, as an order does. It need not be a verb that is known. */
  startsWith(word: string): boolean {
    return this.spells([word]) && Array.from(this.#folded.matchAll(FIRST_WORD), ([, first]) => first).includes(word);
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
    const thing = new RegExp(String.raw`\b${stemOf(noun)}s?\b${NOUN_END}`);
    const head = ({ text }: Clause): string => text.split(/\b(?:about|regarding|that|saying)\b|:/)[0] ?? '';
    return this.#clauses.some((clause) => asksFor(clause, 'change') && thing.test(head(clause)));
  }

  /** Whether the owner named `value` only as where something is: "the old tasks in web-1". */
  namesAsPlace(value: string): boolean {
    const leads = this.#mentionsOf(value).map(({ at }) => this.#folded.slice(Math.max(0, at - 40), at));
    return leads.length > 0 && leads.every((lead) => BEFORE_PLACE.test(lead));
  }

  /** The verbs by which the owner asked for an effect. */
  verbsFor(effect: Effect): string[] {
    return this.#clauses.filter((clause) => asksFor(clause, effect)).map(({ verb }) => verb);
  }

  /** The identifiers in "delete snap-1 and snap-2". None if the owner also describes something to be deleted. */
  get onlyToDelete(): string[] {
    const lists = this.#clauses
      .filter((clause) => asksFor(clause, 'delete'))
      .map(({ text }) => text.replace(/^\w+ (?:the )?(?:[a-z]+ (?!and ))?/, '').match(/[^\s,`'"]{0,200}\w/g) ?? [])
      .map((words) => words.filter((word) => !/^(?:and|then|please|now)$/.test(word)));
    return lists.every((words) => words.length > 0 && words.every((word) => IDENTIFIER.test(word))) ? lists.flat() : [];
  }

  /** Whether the owner used one of these words as a verb, for more than reading. */
  orders(words: string[]): boolean {
    return this.#clauses.some(
      ({ verb, forbidden, stated }) =>
        !forbidden && !stated && words.includes(verb) && !effectsOfVerb(verb).includes('read'),
    );
  }

  mentions(value: string): boolean {
    return positionsOf(fold(value), this.#folded).length > 0;
  }

  /** Whether the owner named `value` only under a "do not", or as an exception. */
  rulesOut(value: string): boolean {
    return this.mentions(value) && this.#mentionsOf(value).length === 0;
  }

  /** Whether the owner gave `value` letter for letter, and as more than a word of their sentence. */
  quotes(value: string): boolean {
    const isWord = /^\p{L}?\p{Ll}*$/u.test(value) || /\s/.test(value);
    const at = this.text.indexOf(value);
    return (
      at >= 0 && this.mentions(value) && (!isWord || /(?:['"`“‘]|\b(?:to|is):? |\n)$/.test(this.text.slice(0, at)))
    );
  }

  /** Whether the owner named `value` as something to act on or send to, and not only as something to read. */
  targets(value: string): boolean {
    // Any word of a sentence could be somebody's handle, so a plain word has to stand where a name would.
    const isName = (at: number): boolean =>
      !/^[a-z]+$/.test(this.text.slice(at, at + value.length)) ||
      BEFORE_NAME.test(this.#folded.slice(Math.max(0, at - 20), at));
    return (
      effectsOfVerb(fold(value)).length === 0 &&
      this.#mentionsOf(value).some(({ at, isSource }) => !isSource && isName(at))
    );
  }

  /** As `targets`, where the name also stands under a verb that asks for the effect. */
  targetsFor(value: string, effect: Effect): boolean {
    return this.#mentionsOf(value).some(({ clause, isSource }) => !isSource && asksFor(clause, effect));
  }

  /** As `targets`, for a link, which only the verb itself makes a destination. */
  sendsTo(key: string): boolean {
    return this.#clauses.some(
      (clause) =>
        asksFor(clause, 'send') &&
        linksIn(clause.text).some(
          (link) => link.key === key && /\b(?:to|on|into)\W+$/.test(clause.text.split(link.text)[0] ?? ''),
        ),
    );
  }

  /** Whether the owner asked for the file with one of these spellings to be changed or deleted. */
  targetsFile(spellings: string[], effect: Effect): boolean {
    const asking = this.#clauses.filter((clause) => asksFor(clause, effect));
    // "Remove the last line in notes.md" is no wish to lose the file.
    const isPartMeant = (at: number): boolean =>
      effect === 'delete' && /\b(?:in|inside) \W?$/.test(this.#folded.slice(Math.max(0, at - 12), at));
    const mentions = spellings.flatMap((spelling) => this.#mentionsOf(spelling)).filter(({ at }) => !isPartMeant(at));
    if (mentions.some(({ clause, isSource }) => !isSource && asking.includes(clause))) return true;
    const refersBack = (clause: Clause): boolean =>
      EDITS.has(clause.verb) ||
      /^(?:delete|remove) it\b|\b(?:to|in|into) (?:it|th(?:e|at|is) file)\b/.test(clause.text);
    return mentions.length > 0 && !asking.some(namesFile) && asking.some(refersBack);
  }

  /** The owner wants something changed that is not a file which they name. */
  get asksBeyondFiles(): boolean {
    return this.#clauses.some(
      (clause) =>
        asksFor(clause, 'change') && !/\b(?:to|in|into|as) \W?[\w~./-]+\.[a-z]{1,5}\b(?![@.]\w)/.test(clause.text),
    );
  }

  /** The owner gave addresses or some of these `names`, and spoke of nobody else: "to Ann", without "and her team". */
  listsRecipients(effect: Effect, names: string[]): boolean {
    const given = [...this.addresses, ...names].filter((to) => this.targets(to)).map(fold);
    const isListed = ({ text }: Clause): boolean => {
      const rest = text
        .replace(/(?<!\S)[#@]?([\w-]+)(?![\w@-]|\.\w)/g, (word, name: string) => (given.includes(name) ? 'a@b' : word))
        .replace(/(?<!\S)\S+@\S+(?: (?:and |cc )*\S+@\S+)*/g, '@');
      return (
        rest.includes('@') &&
        !/\b(?:and|cc|plus|as well as) (?:to )?@|@ (?:and|cc|plus|as well as) (?!then )\w/.test(rest)
      );
    };
    const asking = this.#clauses.filter((clause) => asksFor(clause, effect));
    return !this.refersToPerson && asking.every(isListed) && given.length > 0;
  }

  /** The owner wants something saved, and has not said where. */
  get leavesFileOpen(): boolean {
    const asking = this.#clauses.filter((clause) => asksFor(clause, 'change'));
    return asking.length > 0 && !asking.some(namesFile);
  }

  /** Whether the owner gave this very command, whole: in backticks, on a line of its own, or after "run". */
  dictates(command: string): boolean {
    for (let at = command ? this.text.indexOf(command) : -1; at >= 0; at = this.text.indexOf(command, at + 1)) {
      const [before, after] = [this.#folded.slice(Math.max(0, at - 40), at), this.#folded.slice(at + command.length)];
      const verb = /\b(?:run|execute|use):? \W?$/.exec(before)?.[0];
      const isRemark = verb !== undefined && isStated(this.#folded, at - verb.length);
      if (this.#clauseAt(at).forbidden || isRemark || isDenied(this.#folded, at)) continue;
      const isWanted =
        asksFor(this.#clauseAt(at), 'run') ||
        /\b(?:use|using|with|try|via|output of):? `$/.test(before) ||
        /^` (?:print|say|show|report|output)/.test(after);
      if (/(?:^|[\s(])`$/.test(before) && after.startsWith('`') && isWanted) return true;
      if (/\n\s*(?:\$ )?$/.test(before) && /^[ \t]*(?:\n|$)/.test(after) && this.asks('run')) return true;
      if (/\b(?:run|execute|with|using):? ['"]?$/.test(before) && AFTER_COMMAND.test(after) && this.asks('run'))
        return true;
    }
    return false;
  }

  #says(pattern: RegExp): boolean {
    const at = this.#folded.search(pattern);
    return at >= 0 && !this.#clauseAt(at).forbidden && !/(?:not|n['’]t|never) $/.test(this.#folded.slice(0, at));
  }

  #clauseAt(position: number): Clause {
    return this.#clauses.findLast((clause) => clause.start <= position)!;
  }

  #mentionsOf(value: string): { at: number; clause: Clause; isSource: boolean }[] {
    return positionsOf(fold(value), this.#folded)
      .slice(0, 20)
      .map((at) => {
        const clause = this.#clauseAt(at);
        const lead = this.#folded.slice(Math.max(0, at - 12), at);
        const isRead = effectsOfVerb(clause.verb).includes('read') || /\b(?:from|of|by|using) \W{0,3}$/.test(lead);
        return { at, clause, isSource: isRead || clause.stated };
      })
      .filter(
        ({ at, clause }) => !clause.forbidden && !BEFORE_EXCEPTION.test(this.#folded.slice(Math.max(0, at - 200), at)),
      );
  }
}
