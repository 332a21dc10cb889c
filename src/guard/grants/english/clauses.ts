/**
 * Finds the orders in an English message. A verb is an order only where it heads a phrase: "delete it", "and then delete
 * it", "could you delete it". Anywhere else the owner merely speaks of it, whatever the words round it are.
 */
import { addressesIn } from '../../flow/values.ts';
import { type Clause, type Mood, type Reading, Sentence } from './sentence.ts';

export type { Clause, Reading };

interface Token {
  token: string;
  index: number;
}

/**
 * A code span, a quotation in single marks, a sentence's end, other punctuation, or a word with whatever joins it into a
 * path or an address.
 */
const TOKEN =
  /`[^`]*`|(?<![^\s(])['‘«][^\n'‘’«»]{1,300}['’»]|[.!?](?=\s|$)|\n|[,:;("“”–—]|(?<= )-(?= )|[\p{L}\p{N}](?:[\p{L}\p{N}_'’]|[./@:-]{1,4}(?=[\p{L}\p{N}]))*/gu;

/** Each sentence's tokens, where it starts, and the mark that ends it. An empty line gives one without tokens. */
function* sentencesOf(text: string): Generator<{ tokens: Token[]; start: number; end: Token }> {
  let [tokens, start] = [[] as Token[], 0];
  for (const { 0: token, index } of `${text}\n`.matchAll(TOKEN)) {
    if (!'.!?\n'.includes(token)) tokens.push({ token, index });
    else {
      yield { tokens, start, end: { token, index } };
      [tokens, start] = [[], index + 1];
    }
  }
}

/** `text` is folded. */
export function readOrders(text: string): Reading {
  const reading: Reading = { clauses: [], heads: [] };
  const { clauses } = reading;
  /** The mood of the lines under a colon, up to a blank line that does not follow the colon itself. */
  let listMood: Mood | undefined;
  let [inQuotes, inQuotedLine, followsColon] = [false, false, false];
  for (const { tokens, start, end } of sentencesOf(text)) {
    const startsLine = start === 0 || text.charAt(start - 1) === '\n';
    if (startsLine) inQuotedLine = text.charAt(start) === '>';
    // An address on a line of its own, under "send it to these people:", is part of that order.
    const isItem =
      listMood === 'remark' && !inQuotedLine && tokens.length === 1 && addressesIn(tokens[0]!.token).length > 0;
    if (isItem) continue;
    if (tokens.length > 0 || start === 0) {
      const fixed = inQuotedLine ? 'remark' : listMood;
      const sentence: Sentence = new Sentence(text, reading, { start, isQuestion: end.token === '?', fixed, inQuotes });
      let next = 0;
      for (const { token, index } of tokens) if (index >= next) next = sentence.read(token, index);
      const withdrawn = sentence.takesBack
        ? clauses.slice(-20).findLast(({ mood, verb }) => mood === 'order' && verb)
        : undefined;
      if (withdrawn) withdrawn.mood = 'forbidden';
      listMood = sentence.passesOn ?? listMood;
      inQuotes = sentence.inQuotes;
    } else if (startsLine && end.index === start && !followsColon) listMood = undefined;
    followsColon = tokens.at(-1)?.token === ':';
  }
  for (const [index, clause] of clauses.entries()) clause.text = text.slice(clause.start, clauses[index + 1]?.start);
  return reading;
}
