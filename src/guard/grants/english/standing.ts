/**
 * Where a name stands in an order. An order acts on its object and on what a few prepositions lead to. A name anywhere
 * else in it, as in "delete a.md because b.md replaces it", is only spoken of, in whatever words or language.
 */
import { FILLER, wordSet, wordsIn } from '../../flow/values.ts';
import type { Clause } from './clauses.ts';
import { DETERMINERS, isSubject, PARTICLES } from './grammar.ts';

/** A code span, a mark that parts words, or a run of anything else but quotation marks. */
const PIECE = /`[^`]+`|[,;:()](?!\S)|\(|[^\s"'“”‘’`*(](?:[^\s"“”`,;:()]|[,;:](?=[^\s"'`]))*/g;
const JOINS_LIST = [',', ';', '-', 'and', 'or', '&', 'plus', 'then', 'also', 'copying'];
/** Besides filler, what may follow a name without making a statement of it. */
const GOES_ON = wordSet('too today right because since once after before without file');
const MAX_LEAD = 2000;

function piecesOf(text: string): string[] {
  return text.match(PIECE) ?? [];
}

/** A word of English letters that may be a noun or an adjective. */
function isPlainWord(word = ''): boolean {
  return /^[a-z]+$/.test(word) && !FILLER.has(word) && word !== 'into';
}

/** Without the "the old file" or "a new file called" that introduces a name. */
function withoutIntroduction(pieces: string[]): string[] {
  const longest = ['called', 'named', 'file', 'address'].includes(pieces.at(-1) ?? '') ? 5 : 3;
  const at = pieces.findLastIndex((piece) => !isPlainWord(piece));
  const isDeterminer = [...DETERMINERS, 'this', 'these', 'his', 'her', 'their'].includes(pieces[at] ?? '');
  if (isDeterminer && pieces.length - at <= longest) return pieces.slice(0, at);
  // A noun may also stand bare after the verb or a preposition: "to account 12".
  const isBareNoun = at === pieces.length - 2 && (at < 0 || FILLER.has(pieces[at]!)) && pieces[at] !== 'and';
  return isBareNoun ? pieces.slice(0, -1) : pieces;
}

/** Whether what follows a name goes on in English, and does not make it the subject of a statement. */
export function endsPhrase(text: string, end: number): boolean {
  const [next = ''] = piecesOf(
    text
      .slice(end, end + 40)
      .split('\n', 1)
      .join(),
  );
  const word = next.split(/[.!?'’]/, 1).join();
  const isMark = wordsIn(word).length === 0 || Number.isInteger(Number(word));
  const goesOn = GOES_ON.has(word) || word.endsWith('ly');
  return (isMark || FILLER.has(word) || PARTICLES.has(word) || goesOn) && !isSubject(text, end);
}

/**
 * The word that governs the name from `at` to `end` in a clause: empty for the verb's own object, and else the word
 * before it or before the list that it is in, such as "to". Undefined if it starts a statement of its own.
 */
export function governorOf(
  text: string,
  { clause, at, end }: { clause: Clause; at: number; end: number },
): string | undefined {
  if (at - clause.start > MAX_LEAD) return undefined;
  const said = text.slice(clause.start, at).replaceAll('as well as', 'and').replaceAll('followed by', 'and');
  const lead = piecesOf(said.replaceAll('by running', ':')).slice(1);
  // The start of a path or a handle, or the end of a verb such as "tidy up".
  if (['./', '#', '@', 'up', 'just'].includes(lead.at(-1) ?? '')) lead.pop();
  let pieces = withoutIntroduction(lead);
  const followsMark = pieces.at(-1) === ',' || pieces.at(-1) === ';';
  if (followsMark && !endsPhrase(text, end)) return undefined;
  while (JOINS_LIST.includes(pieces.at(-1) ?? '')) {
    const item = pieces.findLastIndex((piece) => !JOINS_LIST.includes(piece));
    pieces = withoutIntroduction(pieces.slice(0, Math.max(0, item)));
  }
  return pieces.at(-1) ?? '';
}
