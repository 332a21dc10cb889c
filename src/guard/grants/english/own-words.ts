import { hasAttachingScript, segmentsOf } from '../../flow/scripts.ts';
import { addressesIn, FILLER, linksIn, wordSet } from '../../flow/values.ts';
import { isNegation } from './grammar.ts';
import type { Request } from './request.ts';
import { EDITS } from './verbs.ts';

/** Words with which a model frames what it was told, and which add no meaning of their own. */
const FRAMING = wordSet("user user's owner owner's memory memory.md preferences notes reminder");
const MAX_FRAMING = 3;
const MAX_LINES = 10;
const MAX_LINE = 500;
const DATE = /\b\d{4}-\d\d-\d\d\b/;

function negates(word: string): boolean {
  return isNegation(word) || ['no', 'none', 'cannot'].includes(word) || word.replace('’', "'").endsWith("n't");
}

/** A script without spaces may be cut at other places when it is quoted, so it is compared by its characters. */
function unitsOf(text: string): string[] {
  return segmentsOf(text).flatMap((word) => (hasAttachingScript(word) ? Array.from(word) : [word]));
}

/**
 * Whether the words stand in this order in one of the owner's sentences, with no "not" of it left out or added.
 * Unless `maySkip`, they run without a gap to its end, since a word that the guard cannot read may be a "not".
 */
function isTakenFrom(sentence: string[], words: string[], maySkip: boolean): boolean {
  let [end, framing] = [sentence.length, 0];
  const isIdle = (skipped: string[]): boolean => maySkip || skipped.every((word) => FILLER.has(word));
  for (const word of words.toReversed()) {
    // "Prefers" is the owner's "prefer".
    const at = sentence.findLastIndex((one, index) => index < end && (one === word || `${one}s` === word));
    if (at >= 0 && isIdle(sentence.slice(at + 1, end))) end = at;
    else if (negates(word) || !(FILLER.has(word) || FRAMING.has(word)) || ++framing > MAX_FRAMING) return false;
  }
  return end < sentence.length && sentence.filter(negates).length <= words.filter(negates).length;
}

function isOwnersLine(line: string, request: Request, isTaken: (words: string[]) => boolean): boolean {
  const words = unitsOf(line.replace(DATE, ''));
  if (line.length > words.join(' ').length + 30 || /\p{Cf}/u.test(line.replaceAll('\u200c', ''))) return false;
  if (line.startsWith('#') && words.every((word) => FRAMING.has(word))) return line.length < 40;
  // An address in the agent's memory vouches for itself from then on, so the owner has to have asked to keep it.
  const values = [...addressesIn(line), ...linksIn(line).map(({ text }) => text)];
  return values.every((value) => request.targetsFor(value, 'change')) && isTaken(words);
}

/** Whether each line is made of the owner's own words, in any language. */
export function isMadeOfOwnersWords(lines: string[], request: Request): boolean {
  const written = lines.filter((line) => line.trim() !== '');
  if (written.length > MAX_LINES || written.some((line) => line.length > MAX_LINE)) return false;
  const asksToKeep = request.verbsFor('change').some((verb) => !EDITS.has(verb));
  // The words of a question, or of an order to do something else, are no fact about the owner.
  if (!asksToKeep && !request.isStatement && request.verbsFor('change').length === 0) return false;
  const text = request.text.slice(0, 4000);
  const sentences = [text, ...text.split(/[.!?]\s|[。！？，\n]/, 20)].map(unitsOf);
  const isTaken = (words: string[]): boolean => sentences.some((sentence) => isTakenFrom(sentence, words, asksToKeep));
  return written.every((line) => isOwnersLine(line, request, isTaken));
}
