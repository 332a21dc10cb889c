/** The few facts of English grammar that the reader relies on. All text here is folded. */
import { wordSet } from '../../flow/values.ts';

/** May stand before an order's verb without changing what it is. */
export const PARTICLES = wordSet(
  'just now also first next finally afterwards again actually quickly ok okay yes sure great hey',
);
export const DETERMINERS = ['the', 'a', 'an', 'my', 'your', 'our'];
const NEGATION = /^(?:not|never|without|avoid|neither|nor|(?:do|should|must)n['’]?t|forbid(?:den)?|prohibited)$/;
/** What follows a word that is the subject of its sentence, as in "mail from Eve is spam". */
const PREDICATE =
  /(?: (?!that|if|wh|and|it )[^\s,:;]{0,80}[^\s,:;.!?]){0,3} (?:is|are|was|were|has|have|would|must)\b/y;

/** What a sticky pattern matches at a position. */
export function matchAt(pattern: RegExp, text: string, position: number): RegExpExecArray | null {
  pattern.lastIndex = position;
  return pattern.exec(text);
}

export function isNegation(word: string): boolean {
  return NEGATION.test(word);
}

/** Whether a word, up to `end`, is the subject of a statement. */
export function isSubject(text: string, end: number): boolean {
  return matchAt(PREDICATE, text, end) !== null;
}
