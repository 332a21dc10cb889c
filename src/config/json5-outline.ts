import JSON5 from 'json5';
import { ClawproofError, messageOf } from '../core/errors.ts';

const MAX_DEPTH = 100;
const TOKEN =
  /\s+|\/\/.*|\/\*[^]*?\*\/|("[^"\\]*(?:\\[^][^"\\]*)*"|'[^'\\]*(?:\\[^][^'\\]*)*'|[{}[\]:,]|[^\s{}[\]:,/]+)/g;

/** Where a value stands in the text. Objects and arrays have `entries`. */
export interface Outline {
  kind: 'object' | 'array' | 'scalar';
  start: number;
  end: number;
  entries: Entry[];
}

/** A member of an object, or an item of an array, whose key is then its index. */
export interface Entry {
  key: string;
  start: number;
  value: Outline;
  /** The offset of the comma that follows it. */
  comma?: number;
}

/** Parses with the library that OpenClaw uses, and adds positions. Throws a `config` error with the file and line. */
export function parseJson5(text: string, file: string): { data: unknown; outline: Outline } {
  let data: unknown;
  try {
    data = JSON5.parse(text);
  } catch (cause) {
    const { lineNumber, columnNumber } = cause as { lineNumber: number; columnNumber: number };
    const reason = messageOf(cause).replace(/^JSON5: | at \d+:\d+$/g, '');
    throw new ClawproofError('config', `${file}:${lineNumber}:${columnNumber}: ${reason}; expected JSON5`, {
      hint: 'Look for a missing comma, quote or bracket at or just before that place.',
      cause,
    });
  }
  return { data, outline: outlineOf(text, file) };
}

/** The text is known to be valid, so that only its shape is read here. */
function outlineOf(text: string, file: string): Outline {
  const tokens = text
    .matchAll(TOKEN)
    .filter((match) => match[1] !== undefined)
    .toArray();
  let next = 0;
  const read = (depth: number): Outline => {
    const { 0: word, index: start } = tokens[next++]!;
    if (word !== '{' && word !== '[') return { kind: 'scalar', start, end: start + word.length, entries: [] };
    if (depth >= MAX_DEPTH) {
      throw new ClawproofError('config', `${file}:${lineAt(text, start)}: nested more than ${MAX_DEPTH} levels deep`);
    }
    const entries: Entry[] = [];
    while (tokens[next]![0] !== '}' && tokens[next]![0] !== ']') {
      const first = tokens[next]!;
      if (word === '{') next += 2;
      const key = word === '{' ? keyOf(first[0]) : String(entries.length);
      const entry: Entry = { key, start: first.index, value: read(depth + 1) };
      if (tokens[next]![0] === ',') entry.comma = tokens[next++]!.index;
      entries.push(entry);
    }
    return { kind: word === '{' ? 'object' : 'array', start, end: tokens[next++]!.index + 1, entries };
  };
  return read(0);
}

function keyOf(token: string): string {
  return Object.keys(JSON5.parse<object>(`{${token}:0}`))[0]!;
}

/** Of two entries with one key, the last counts. */
export function entryOf(outline: Outline, key: string): Entry | undefined {
  return outline.entries.findLast((entry) => entry.key === key);
}

/** Counts from 1. */
export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n?|\n/).length;
}
