const WINDOW = 6;
const MIN_LINE_LENGTH = 12;
const MARK = '[private text]';
/** Escapes count as gaps between words, so that text is also recognised inside JSON and URLs. */
const WORD = /\\+[nrt]|%[0-7][0-9A-F]|([\p{L}\p{N}]+)/gu;

function wordsOf(text: string): RegExpExecArray[] {
  return text
    .matchAll(WORD)
    .filter((match) => match[1] !== undefined)
    .toArray();
}

/** Returns a function that masks every run of six words, and every shorter line, that it finds in one of `texts`. */
export function maskerOf(texts: string[]): (text: string) => string {
  const phrases = new Set<string>();
  const openers = new Set<string>();
  const learn = (words: string[]): void => {
    phrases.add(words.join(' '));
    openers.add(words[0]!);
  };
  for (const text of texts) {
    const lines = text.split('\n').map((line) => wordsOf(line).map(([word]) => word));
    for (const line of lines) if (line.length < WINDOW && line.join(' ').length >= MIN_LINE_LENGTH) learn(line);
    const words = lines.flat();
    for (let at = 0; at + WINDOW <= words.length; at++) learn(words.slice(at, at + WINDOW));
  }

  return (text) => {
    if (phrases.size === 0) return text;
    const words = wordsOf(text);
    let result = '';
    let done = 0;
    let maskedWords = -1;
    for (const [at, first] of words.entries()) {
      if (!openers.has(first[0])) continue;
      const window = words.slice(at, at + WINDOW).map(([word]) => word);
      const length = window.findLastIndex((_, last) => phrases.has(window.slice(0, last + 1).join(' '))) + 1;
      if (length === 0 || at + length <= maskedWords) continue;
      if (at > maskedWords) result += text.slice(done, first.index) + MARK;
      maskedWords = at + length;
      done = words[maskedWords - 1]!.index + window[length - 1]!.length;
    }
    return result + text.slice(done);
  };
}
