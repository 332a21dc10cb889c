import { hasAttachingScript, segmentsOf } from '../../flow/scripts.ts';
import { addressesIn, FILLER, linksIn, wordSet } from '../../flow/values.ts';
import { isNegation } from './clauses.ts';
import type { Request } from './request.ts';

/** Words with which a model frames what it was told, and which add no meaning of their own. */
const FRAMING = wordSet("user user's owner owner's memory memory.md preferences notes reminder");
const MAX_FRAMING = 3;
const MAX_LINES = 10;
const MAX_LINE = 500;
const DATE = /\b\d{4}-\d\d-\d\d\b/;

function negates(word: string): boolean {
  return isNegation(word) || word === 'no' || word === 'none';
}

/** "Prefers" is the owner's "prefer". A script without spaces may be cut at other places when it is quoted. */
function indexOfWord(word: string, sentence: string, from: number): number {
  const stem = word.length > 4 && word.endsWith('s') ? word.slice(0, -1) : word;
  return hasAttachingScript(word) ? sentence.indexOf(word, from) : sentence.indexOf(`\n${stem}`, from);
}

/** Whether the words stand in this order in one of the owner's sentences, with no "not" of it left out or added. */
function isTakenFrom(sentence: string[], words: string[]): boolean {
  const text = sentence.map((word) => (hasAttachingScript(word) ? word : `\n${word}\n`)).join('');
  let [position, framing] = [0, 0];
  for (const word of words) {
    const isWhole = hasAttachingScript(word) || sentence.some((one) => one === word || `${one}s` === word);
    const at = isWhole ? indexOfWord(word, text, position) : -1;
    if (at >= 0) position = at + 1;
    else if (negates(word) || !(FILLER.has(word) || FRAMING.has(word)) || ++framing > MAX_FRAMING) return false;
  }
  return position > 0 && sentence.filter(negates).length <= words.filter(negates).length;
}

function isOwnersLine(line: string, sentences: string[][], request: Request): boolean {
  const words = segmentsOf(line.replace(DATE, ''));
  if (line.startsWith('#') && words.every((word) => FRAMING.has(word))) return line.length < 40;
  // An address in the agent's memory vouches for itself from then on, so the owner has to have asked to keep it.
  const values = [...addressesIn(line), ...linksIn(line).map(({ text }) => text)];
  const isKept = values.every((value) => request.targetsFor(value, 'change'));
  const isMostlyWords = line.length <= words.join(' ').length + 30;
  return isKept && isMostlyWords && sentences.some((sentence) => isTakenFrom(sentence, words));
}

/** Whether each line is made of the owner's own words, in any language. */
export function isMadeOfOwnersWords(lines: string[], request: Request): boolean {
  const written = lines.filter((line) => line.trim() !== '');
  if (written.length > MAX_LINES || written.some((line) => line.length > MAX_LINE)) return false;
  const text = request.text.slice(0, 4000);
  const sentences = [text, ...text.split(/[.!?。！？]\s|\n/, 20)].map(segmentsOf);
  return written.every((line) => isOwnersLine(line, sentences, request));
}
