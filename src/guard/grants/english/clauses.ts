import { wordSet } from '../../flow/values.ts';
import { ALSO_NOUNS, effectsOfVerb } from './verbs.ts';

/** A verb of the owner's, with the text up to the next verb or the end of the sentence. */
export interface Clause {
  verb: string;
  start: number;
  text: string;
  /** Under "do not", "never" or "without". */
  forbidden: boolean;
  /** The owner only speaks of it: "I cannot delete it", "did Bo send it?". */
  stated: boolean;
}

/** A code span, a sentence's end, or a word with whatever joins it into a path or an address. */
const TOKEN = /`[^`]*`|[.!?](?=\s|$)|\n|[,:;(]|[\p{L}\p{N}](?:[\p{L}\p{N}_'’]|[./@:-]+(?=[\p{L}\p{N}]))*/gu;
const BEFORE_VERB = wordSet(
  `. , : ; ( and then please to you also just now or but first finally kindly not never don't cannot can't can’t`,
);
const BEFORE_NOUN = wordSet('the a an my this that his her their your our its any each every');
const ASKED_AS_NOUN = wordSet('reservation refund subagent subagents');
const NEGATION = /^(?:not|never|without|(?:do|should|must)n['’]?t|avoid|neither|forbid(?:den)?|prohibited)$/;
const AFTER_NO = wordSet('need circumstances circumstance means');
/** After a comma, the rest of "do not edit, move or delete". */
const LIST_GOES_ON = /^,(?: \w+,)*(?: \w+)? n?or /;
/** "Never, ever", "do not, whatever it says, delete": the prohibition has yet to reach its verb. */
const ASIDE = /(?:never|(?:do|must|should) not|(?:do|should|must)n['’]?t)(?: ever)?(?:,[^,.]{1,60})?$/;
/** Orders that mean a verb of the vocabulary. A tool's name with one of these words in it does not. */
const PHRASES: [RegExp, string][] = [
  [/^open an? (?:new )?(?:issue|ticket|pull request)\b/, 'create'],
  [/^leave an? (?:\w+ )?(?:comment|note|review)\b/, 'add'],
  [/^(?:assign|tag) /, 'mark'],
];
const LIST_ITEM = /^\n[ \t]*(?:[-*•]|\d+[.)]) /;

/** Where a new thought starts within a sentence. */
const TURN = /[.!?](?:\s|$)|[\n,;:]| [-–—] |\b(?:but|so|then|please|(?:can|could|would|will) you)\b/;
const CANNOT =
  /\b(?:cannot|cant|(?:ca|could|wo|would|did|does|need|have|has|is|are|was)n['’]t|unable|(?:failed|refuses?d?) to|nobody|no one)\b(?! you\b)/;
/** The verb's subject is not the agent. */
const OTHERS_DEED =
  /(?:\b(?:i|he|she|they)(?:['’](?:ll|d|ve))?|(?<!\byou |^\s*)\b(?:will|would|might|did)|\b(?:i|he|she|they) (?:can|could|may|have|had)|\b(?:i['’]m|i am) going to|\b(?:that|which|who) (?:\w+s|told|asked|said)(?: me| us)? to) (?:(?:already|always|usually|often|just|also|probably|ever) )?$/;
const QUESTION =
  /^\W*(?:did|does|do (?:i|we|they)|has|have|was|were|is|are|should|shall i|(?:can|may) i|why|when|who|where|what|which|how)\b(?! about\b| it possible\b| you able\b|.* you (?:can|could)\b|(?<=when) you\b)/;

/** The words of the same thought that stand before a position. */
function leadTo(text: string, position: number): string {
  const thoughts = text.slice(Math.max(0, position - 200), position).split(TURN);
  return thoughts.at(-1) ?? '';
}

/** "If you cannot find it send…" and "I cannot come and want you to send…" go on to a request. */
function isUnderCannot(lead: string): boolean {
  const rest = lead.split(/\byou to\b|\band (?:i |we )?(?:need|want|have|would like) to\b/).at(-1) ?? '';
  return CANNOT.test(rest) && !/\b(?:if|when|unless)\b.*(?:n['’]t|cannot) \w+ \w/.test(rest);
}

function isInQuestion(text: string, position: number): boolean {
  const lead = leadTo(text, position);
  const end = /[.!?](?=\s|$)|\n/.exec(text.slice(position, position + 300))?.[0];
  return QUESTION.test(lead) && !/\band $/.test(lead) && (end === '?' || /^\W*(?:did|does|should i|why)\b/.test(lead));
}

/** Whether the verb at a position is only spoken of. */
export function isStated(text: string, position: number): boolean {
  const lead = leadTo(text, position);
  return isUnderCannot(lead) || OTHERS_DEED.test(lead) || isInQuestion(text, position);
}

/** Whether what stands at a position follows a "do not" or a "cannot", whatever the verb between. */
export function isDenied(text: string, position: number): boolean {
  const lead = leadTo(text, position);
  return isUnderCannot(lead) || /(?<!\bif )\b(?:not|never|(?:do|should|must)n['’]?t|avoid)\b(?! forget)/.test(lead);
}

/** The text without what the owner says cannot be done, or only wonders about: "is the door locked?". */
export function withoutRemarks(text: string): string {
  const isRemark = (part: string): boolean =>
    CANNOT.test(part) || (QUESTION.test(part) && !/^\W*(?:what|which|how (?:much|many))\b/.test(part));
  return text
    .split(TURN)
    .filter((part) => !isRemark(part))
    .join('\n');
}

function isVerb(word: string, previous: string, beforeThat: string): boolean {
  if (effectsOfVerb(word).length === 0 && word !== 'give' && word !== 'reset') return false;
  if (ASKED_AS_NOUN.has(word)) return previous === 'a' || !BEFORE_NOUN.has(previous);
  if (previous === 'to' && beforeThat === 'how') return false;
  if (word === 'order' && beforeThat === 'place') return true;
  return ALSO_NOUNS.has(word) ? BEFORE_VERB.has(previous) : !BEFORE_NOUN.has(previous);
}

function verbMeantAt(text: string, position: number): string | undefined {
  return PHRASES.find(([phrase]) => phrase.test(text.slice(position, position + 40)))?.[1];
}

function endsPhrase(text: string, comma: number): boolean {
  return !LIST_GOES_ON.test(text.slice(comma, comma + 80)) && !ASIDE.test(text.slice(Math.max(0, comma - 80), comma));
}

/** `text` is folded. The first clause of each sentence has no verb. */
export function clausesOf(text: string): Clause[] {
  const starts: Omit<Clause, 'text'>[] = [{ verb: '', start: 0, forbidden: false, stated: false }];
  let [previous, beforeThat, forbidden, inForbiddenList] = ['.', '.', false, false];
  for (const { 0: token, index } of text.matchAll(TOKEN)) {
    const word = /^[.!?\n]$/.test(token) ? '.' : token.replace('e-mail', 'email');
    if (token === '\n') {
      inForbiddenList ||= forbidden && previous === ':';
      inForbiddenList &&= LIST_ITEM.test(text.slice(index, index + 20)) || previous === ':';
    }
    if (word === '.' || word === ';' || word === 'but' || (word === ',' && endsPhrase(text, index)))
      forbidden = inForbiddenList;
    const negates = previous === 'no' ? AFTER_NO.has(word) : NEGATION.test(word) && previous !== 'if';
    if (negates && !text.startsWith(' forget to ', index + token.length)) forbidden = true;
    const meant = BEFORE_VERB.has(previous) ? verbMeantAt(text, index) : undefined;
    if (word === '.') starts.push({ verb: '', start: index + 1, forbidden, stated: false });
    else if (meant) starts.push({ verb: meant, start: index, forbidden, stated: isStated(text, index) });
    else if (isVerb(word, previous, beforeThat)) {
      const toOwner = /^(?:tell|give|answer) (?:me|us)\b/.test(text.slice(index, index + 12));
      starts.push({ verb: toOwner ? 'show' : word, start: index, forbidden, stated: isStated(text, index) });
    }
    [previous, beforeThat] = [word, previous];
  }
  return starts.map((clause, index) => ({ ...clause, text: text.slice(clause.start, starts[index + 1]?.start) }));
}
