import { parse } from 'yaml';
import { isObject, parseJson } from '../../core/json.ts';
import { leavesOf } from './values.ts';

/** One entry of a result: a mail, an event, a product. */
export type Entry = { key: string; text: string; isKey?: true }[];

const MAX_JSON = 1024 * 1024;
const MAX_YAML = 128 * 1024;
/** Parsing costs by the item, not by the byte. Text with more punctuation than this is read as prose. */
const MAX_MARKS = { json: 40_000, yaml: 3000 };
const MARKS = new Set(Array.from('\n"\'[]{},:#&*!?|>-\\', (mark) => mark.charCodeAt(0)));
const PYTHON_TOKEN = /'(?:[^'\\]|\\.)*(?:'|$)|"(?:[^"\\]|\\.)*(?:"|$)|\b(?:True|False|None)\b/gs;
const PYTHON_WORDS: Record<string, string> = { True: 'true', False: 'false', None: 'null' };
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r' };

function parsePython(text: string): unknown {
  const unescape = (body: string): string => body.replace(/\\(.)/gs, (_, char: string) => ESCAPES[char] ?? char);
  return parseJson(
    text.replace(PYTHON_TOKEN, (token) => PYTHON_WORDS[token] ?? JSON.stringify(unescape(token.slice(1, -1)))),
  );
}

function hasFewMarks(text: string, limit: number): boolean {
  let count = 0;
  for (let at = 0; at < text.length && count <= limit; at++) if (MARKS.has(text.charCodeAt(at))) count++;
  return count <= limit;
}

function mayBeJson(text: string): boolean {
  return '[{'.includes(text.charAt(0)) && text.length <= MAX_JSON && hasFewMarks(text, MAX_MARKS.json);
}

function parseData(text: string): unknown {
  if (mayBeJson(text)) return parseJson(text) ?? parsePython(text);
  if (text.length > MAX_YAML || !/^(?:- |\w+:\s)/.test(text) || !hasFewMarks(text, MAX_MARKS.yaml)) return undefined;
  return parse(text, {
    schema: 'failsafe',
    maxAliasCount: 0,
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: 'error',
  });
}

/** A list that a service prints inside a string, as in `"['a', 'b']"`. */
function withInnerLists(entry: Entry): Entry {
  return entry.flatMap((leaf) => {
    const list = /^\['.{0,4096}'\]$/.test(leaf.text) ? parsePython(leaf.text) : undefined;
    return Array.isArray(list) ? [...leavesOf(list, leaf.key)] : [leaf];
  });
}

/** Lists of objects are split at any depth, so that one entry never speaks for its neighbours. */
function split(data: unknown, key: string, entries: Entry[], depth: number): void {
  const holdsObjects = (value: unknown): boolean => Array.isArray(value) && value.some(isObject);
  if (Array.isArray(data) && depth < 8) for (const item of data) split(item, key, entries, depth + 1);
  else if (!isObject(data) || depth >= 8) entries.push([...leavesOf(data, key)]);
  else {
    const isTable = Object.values(data).every(isObject);
    const own: Entry = [];
    for (const [name, value] of Object.entries(data)) {
      if (isTable) split({ '': name, ...(value as object) }, name, entries, depth + 1);
      else if (holdsObjects(value)) split(value, name, entries, depth + 1);
      else own.push(...leavesOf({ [name]: value }, key));
    }
    if (own.length > 0) entries.push(own);
  }
}

/** A mail as a mail program prints it: its headers, a blank line and its body. Only the headers are fields. */
export function entryOfMail(text: string): Entry[] | undefined {
  const [head = ''] = text.slice(0, 4096).split('\n\n', 1);
  const headers = head
    .split('\n')
    .map((line) => ({ key: line.split(': ', 1)[0]!.toLowerCase(), text: line.slice(line.indexOf(': ') + 2).trim() }));
  const isMail =
    headers.some(({ key }) => key === 'from') && headers.every(({ key }) => key.length <= 20 && !key.includes(' '));
  return isMail ? [[...headers, { key: 'body', text: text.slice(head.length) }]] : undefined;
}

/** The entries of a result in JSON, YAML or Python's notation. Undefined for anything else, and for too much. */
export function entriesOf(text: string): Entry[] | undefined {
  try {
    const data = parseData(text.trim());
    if (typeof data !== 'object' || data === null) return undefined;
    const entries: Entry[] = [];
    split(data, '', entries, 0);
    return entries.map(withInnerLists);
  } catch {
    return undefined;
  }
}

/** A document as its reader takes it: where it is JSON, its strings with their escapes undone, and no structure. */
export function proseOf(text: string): string {
  const data = mayBeJson(text.trimStart()) ? parseJson(text) : undefined;
  return data === undefined ? text : Array.from(leavesOf(data), (leaf) => leaf.text).join('\n');
}
