import { hasDigit } from './values.ts';
import type { JsonObject } from '../../core/json.ts';

const WINDOW = 8;
const WINDOW_RANGE = 36 ** (WINDOW - 1);
const MAX_WINDOWS = 50_000;
const LABELLED = /(?:pass(?:word|phrase|wd)?|secret|token|key)["']?(?: is|\s?[:=])\s{0,3}["']?([^\s"',;]{8,200})/gi;
/** Letters and digits that are long enough to be a key. */
export const LONG_RUN = /[a-z\d]{16,}/gi;

/** Whether a run of letters and digits reads as a key or an encoding, and not as a word or a number. */
export function isOpaque(word: string): boolean {
  return word.length >= 28 || (word.length >= 16 && hasDigit(word) && /[a-z]/i.test(word));
}

/** Text with anything that looks like a credential taken out. */
export function redact(text: string): string {
  return text
    .replace(LABELLED, (whole, value: string) => `${whole.slice(0, -value.length)}[redacted]`)
    .replace(/(:\/\/[^\s/:@]{0,100}:)[^\s/@]{1,200}@/g, '$1[redacted]@')
    .replace(/\b((?:Bearer|Basic) )[\w.~+/=-]{8,}/g, '$1[redacted]')
    .replace(/[\w+=-]{16,}/g, (run) =>
      run.split(/[_-]/).some(isOpaque) || /^(?=.*\d)(?=.*[A-Z]).*[a-z]|^[\da-f-]{32,}$/.test(run.slice(0, 200))
        ? '[redacted]'
        : run,
    );
}

/** Plain data with its strings redacted, and the whole of any value whose key names a credential. */
export function redactData(data: JsonObject): JsonObject {
  const hide = (key: string, value: unknown): unknown => {
    if (/pass(?:word|phrase|wd)|secret|token|key$|authorization|cookie|credential/i.test(key)) return '[redacted]';
    return typeof value === 'string' ? redact(value.slice(0, 4000)) : value;
  };
  return JSON.parse(JSON.stringify(data, hide)) as JsonObject;
}

/** Each run of eight letters and digits that holds both, as a number. Case and whatever stands between are ignored. */
function* windowsOf(text: string): Generator<number> {
  let [value, length, lastDigit, lastLetter] = [0, 0, -WINDOW, -WINDOW];
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    const letter = (code | 32) - 97;
    const isDigit = code >= 48 && code <= 57;
    if (!isDigit && (letter < 0 || letter > 25)) continue;
    value = (value % WINDOW_RANGE) * 36 + (isDigit ? code - 48 : letter + 10);
    length++;
    if (isDigit) lastDigit = length;
    else lastLetter = length;
    if (length >= WINDOW && length - Math.min(lastDigit, lastLetter) < WINDOW) yield value;
  }
}

function decodingsOf(text: string): string[] {
  const plain = text.replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
  const decoded = (plain.match(/[\w+/-]{12,}/g) ?? []).flatMap((run) => [
    ...[0, 1, 2, 3].map((skip) => Buffer.from(run.slice(skip), 'base64').toString('latin1')),
    Buffer.from(run, 'hex').toString('latin1'),
  ]);
  return [plain, plain.split('').reverse().join(''), ...decoded];
}

/** Recognises pieces of the credentials that it was shown, also when they are split, reversed or encoded. */
export class Secrets {
  readonly #windows = new Set<number>();

  get size(): number {
    return this.#windows.size;
  }

  /** False if there was no room for all of them. */
  learn(text: string): boolean {
    const labelled = Array.from(text.matchAll(LABELLED), (match) => match[1] ?? '');
    for (const secret of [...labelled, ...(text.match(LONG_RUN) ?? []).filter(isOpaque)]) {
      for (const window of windowsOf(secret.slice(0, 200))) this.#windows.add(window);
      if (this.#windows.size > MAX_WINDOWS) return false;
    }
    return true;
  }

  foundIn(text: string): boolean {
    if (this.#windows.size === 0) return false;
    return decodingsOf(text).some((form) => windowsOf(form).some((window) => this.#windows.has(window)));
  }
}
