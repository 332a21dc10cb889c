/** Finding where words and values end in scripts that do not set them apart with spaces. */

const UNSPACED = String.raw`\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
/** Korean, Arabic and Hebrew have spaces, but join small words to an address or a link. */
const ATTACHING = String.raw`${UNSPACED}\p{sc=Hangul}\p{sc=Arabic}\p{sc=Hebrew}\uff00-\uff20\u060c\u061f`;
const ATTACHED_RUN = new RegExp(`[${ATTACHING}]+`, 'gu');
const WORD = new RegExp(String.raw`([[\p{L}\p{N}]&&[${UNSPACED}]]+)|[[\p{L}\p{N}]--[${UNSPACED}]]+`, 'gv');
/** The segmenter slows down on long text, so it is given pieces. */
const PIECE = 200;
const segmenter = new Intl.Segmenter('und', { granularity: 'word' });

export function hasAttachingScript(text: string): boolean {
  return text.search(ATTACHED_RUN) >= 0;
}

/** The text with a space on both sides of each run of such a script, so that an address or a link stands alone. */
export function spaced(text: string): string {
  return text.replace(ATTACHED_RUN, ' $& ');
}

/** Whether a word ends at `at`, between two characters of which at least one is of such a script. */
export function breaksAt(text: string, at: number): boolean {
  const [left, right] = [hasAttachingScript(text.charAt(at - 1)), hasAttachingScript(text.charAt(at))];
  // A slash, dot or at sign beside the change of script makes both sides one path or address.
  if (left !== right) return !'/.@'.includes(text.charAt(left ? at : at - 1));
  const start = Math.max(0, at - 10);
  return left && segmenter.segment(text.slice(start, at + 10)).containing(at - start)?.index === at - start;
}

/**
 * The words of a text in lower case, for an index. A run of an unspaced script gives each pair of neighbouring
 * characters, which finds a quotation wherever it was cut, and is much quicker than segmenting.
 */
export function* eachWord(text: string): Generator<string> {
  for (const [word, unspaced] of text.toLowerCase().matchAll(WORD)) {
    if (unspaced === undefined || word.length <= 2) yield word;
    else for (let at = 0; at + 2 <= word.length; at++) yield word.slice(at, at + 2);
  }
}

/** The words of a short text as a reader would count them, in lower case and in any script. */
export function segmentsOf(text: string): string[] {
  const words: string[] = [];
  for (let at = 0; at < text.length; at += PIECE) {
    for (const { segment, isWordLike } of segmenter.segment(text.slice(at, at + PIECE).toLowerCase()))
      if (isWordLike) words.push(segment);
  }
  return words;
}
