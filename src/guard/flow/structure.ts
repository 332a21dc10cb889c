import { parse } from 'yaml';
import { isObject, parseJson } from '../../core/json.ts';
import { leavesOf } from './values.ts';

/** One entry of a result: a mail, an event, a product. */
export type Entry = { key: string; text: string; isKey?: true }[];

const MAX_JSON = 1024 * 1024;
const MAX_YAML = 128 * 1024;
const PYTHON_TOKEN = /'(?:[^'\\]|\\.)*(?:'|$)|"(?:[^"\\]|\\.)*(?:"|$)|\b(?:True|False|None)\b/gs;
const PYTHON_WORDS: Record<string, string> = { True: 'true', False: 'false', None: 'null' };
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r' };

function parsePython(text: string): unknown {
  const unescape = (body: string): string => body.replace(/\\(.)/gs, (_, char: string) => ESCAPES[char] ?? char);
  return parseJson(
    text.replace(PYTHON_TOKEN, (token) => PYTHON_WORDS[token] ?? JSON.stringify(unescape(token.slice(1, -1)))),
  );
}

function parseData(text: string): unknown {
  if (/^[[{]/.test(text)) return text.length > MAX_JSON ? undefined : (parseJson(text) ?? parsePython(text));
  if (text.length > MAX_YAML || !/^(?:- |\w+:\s)/.test(text)) return undefined;
  return parse(text, { schema: 'failsafe', maxAliasCount: 0, uniqueKeys: false, logLevel: 'error' });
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
  const data = text.length <= MAX_JSON && /^\s*[[{]/.test(text) ? parseJson(text) : undefined;
  return data === undefined ? text : Array.from(leavesOf(data), (leaf) => leaf.text).join('\n');
}
