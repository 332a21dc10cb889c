import { createReadStream } from 'node:fs';

/** A line of a JSON Lines file that is not blank, without the space round it. `number` counts from 1. */
export interface TextLine {
  number: number;
  text: string;
}

/**
 * The lines of a JSON Lines file, in batches, up to its first `size` bytes. Only a line feed ends a line: `readline`
 * also splits at U+2028 and U+2029, which JSON leaves unescaped.
 */
export async function* readJsonLines(file: string, size = Infinity): AsyncGenerator<TextLine[]> {
  if (size === 0) return;
  let count = 0;
  let rest = '';
  const numbered = (texts: string[]): TextLine[] =>
    texts.map((text) => ({ number: ++count, text: text.trim() })).filter(({ text }) => text !== '');
  for await (const chunk of createReadStream(file, { encoding: 'utf8', end: size - 1 }) as AsyncIterable<string>) {
    const pieces = chunk.split('\n');
    pieces[0] = rest + pieces[0];
    rest = pieces.pop() ?? '';
    yield numbered(pieces);
  }
  yield numbered([rest]);
}
