import { readFile, stat } from 'node:fs/promises';
import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument, visit } from 'yaml';
import type { z } from 'zod';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { isObject } from '../core/json.ts';

const MAX_BYTES = 1024 * 1024;
const MAX_PROBLEMS = 10;
const STANDARD_TAG = 'tag:yaml.org,2002:';
const PLAIN_TAG = /^tag:yaml\.org,2002:(?:str|int|float|bool|null|map|seq)$/;

/** What pasting leaves in a file, and the parser blames on something else. */
const PASTED: [pattern: RegExp, advice: string][] = [
  [/^```/m, 'is a Markdown fence. Remove it.'],
  [/^ *\u00a0|^ *[\w.-]+:\u00a0/m, 'has a no-break space. Type a plain one.'],
  [/^ *\/\//m, 'starts with //. A comment starts with #.'],
];

type Path = readonly PropertyKey[];
type Problem = { path: Path; message: string; atKey?: boolean };

/** Reads a text file as people save it: UTF-8, or UTF-16 with a byte-order mark, and any line ends. At most 1 MiB. */
export async function readTextFile(file: string): Promise<string> {
  let bytes: Buffer;
  try {
    const stats = await stat(file);
    if (!stats.isFile()) throw new Error('it is not a file');
    if (stats.size > MAX_BYTES) throw new Error('it is larger than 1 MiB');
    bytes = await readFile(file);
  } catch (cause) {
    const reason = isObject(cause) && cause.code === 'ENOENT' ? 'there is no such file' : messageOf(cause);
    throw new ClawproofError('config', `cannot read ${file}: ${reason}`, { cause });
  }
  const mark = bytes.subarray(0, 2).toString('hex');
  const encoding = mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n');
  } catch (cause) {
    const line = bytes.toString('utf8').split('\ufffd')[0]?.split('\n').length;
    throw new ClawproofError('config', `${file}:${line}: not valid ${encoding}`, { hint: 'Save it as UTF-8.', cause });
  }
}

export async function readYamlFile<T>(file: string, schema: z.ZodType<T>): Promise<T> {
  return parseYaml(await readTextFile(file), file, schema);
}

/** Throws a `config` error with the file, line and expectation of each problem. An empty document is `{}`. */
export function parseYaml<T>(text: string, file: string, schema: z.ZodType<T>): T {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, merge: true });
  const place = (offset: number): string =>
    `${file}:${lineCounter.linePos(offset).line}:${lineCounter.linePos(offset).col}`;
  const refusal = (message: string): ClawproofError => new ClawproofError('config', message, { hint: hintFor(text) });
  const [syntax] = document.errors;
  if (syntax) {
    const message = syntax.code === 'MULTIPLE_DOCS' ? 'a second document; expected one in each file' : syntax.message;
    throw refusal(`${place(syntax.pos[0])}: ${message}`);
  }
  const misread = firstMisread(document, text);
  if (misread) throw refusal(`${place(misread.offset)}: ${misread.message}`);

  let data: unknown;
  try {
    data = document.toJS() ?? {};
  } catch (cause) {
    throw new ClawproofError('config', `${file}: ${messageOf(cause)}`, { cause });
  }
  const parsed = schema.safeParse(data, { error: describeIssue });
  if (parsed.success) return parsed.data;
  throw refusal(listProblems(parsed.error, (problem) => place(offsetOf(document, problem))));
}

/** Checks data that code has given, with the messages of a file. `name` stands in place of the file and line. */
export function parseData<T>(data: unknown, name: string, schema: z.ZodType<T>): T {
  const parsed = schema.safeParse(data, { error: describeIssue });
  if (parsed.success) return parsed.data;
  throw new ClawproofError(
    'config',
    listProblems(parsed.error, () => name),
  );
}

function listProblems(error: z.ZodError, placeOf: (problem: Problem) => string): string {
  const problems = problemsOf(error.issues, []);
  const lines = problems
    .sort((a, b) => Number(b.atKey ?? false) - Number(a.atKey ?? false))
    .slice(0, MAX_PROBLEMS)
    .map((problem) => {
      const name = problem.path.map(String).join('.');
      return `${placeOf(problem)}: ${name ? `${name}: ` : ''}${problem.message}`;
    });
  if (problems.length > MAX_PROBLEMS) lines.push(`… and ${problems.length - MAX_PROBLEMS} more`);
  return lines.join('\n');
}

/** A text that YAML takes for its own syntax: one that begins with `*` or `!` and has no quotes. */
function firstMisread(document: Document, text: string): { offset: number; message: string } | undefined {
  const found: { offset: number; message: string }[] = [];
  const note = (offset: number, source: string, what: string): void =>
    void found.push({ offset, message: `${source} is ${what}. A text that begins with ${source[0]} needs quotes` });
  visit(document, {
    Alias(_key, alias) {
      if (!alias.resolve(document)) note(alias.range?.[0] ?? 0, `*${alias.source}`, 'an alias of no anchor');
    },
    Node(_key, node) {
      // `!!str` and its kin change no text, and programs write them.
      if (node.tag === undefined || PLAIN_TAG.test(node.tag)) return;
      const offset = Math.max(0, text.lastIndexOf('!', (node.range?.[0] ?? 0) - 1));
      note(offset, node.tag.replace(STANDARD_TAG, '!!'), 'a YAML tag, which would be dropped');
    },
  });
  return found[0];
}

function hintFor(text: string): string | undefined {
  const [pattern, advice] = PASTED.find(([candidate]) => candidate.test(text)) ?? [];
  return pattern && `Line ${text.slice(0, text.search(pattern)).split('\n').length} ${advice}`;
}

function describeIssue(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_type' && issue.input === undefined) return `missing; expected ${issue.expected}`;
  if (issue.code === 'invalid_value') return describeValue(issue.input, issue.values);
  if (issue.code !== 'unrecognized_keys') return undefined;
  const shape = (issue.inst?._zod.def as { shape?: object } | undefined)?.shape ?? {};
  return issue.keys.map((key) => `unknown key; ${expectedOneOf(key, Object.keys(shape))}`).join('\n');
}

function describeValue(given: unknown, valid: readonly unknown[]): string {
  const meant = valid.find((value) => String(value) === String(given));
  if (meant === undefined) return expectedOneOf(String(given), valid.map(String));
  return typeof meant === 'string'
    ? `expected the text "${meant}", in quotes`
    : `expected the ${typeof meant} ${JSON.stringify(meant)}, without quotes`;
}

function problemsOf(issues: readonly z.core.$ZodIssue[], base: Path): Problem[] {
  return issues.flatMap((issue): Problem[] => {
    const path = [...base, ...issue.path];
    if (issue.code === 'unrecognized_keys') {
      const messages = issue.message.split('\n');
      return issue.keys.map((key, index) => ({ path: [...path, key], message: messages[index] ?? '', atKey: true }));
    }
    if (issue.code === 'invalid_key') return problemsOf(issue.issues, path);
    if (issue.code !== 'invalid_union' || issue.errors.length === 0) return [{ path, message: issue.message }];
    // The alternative that the user meant is of the value's own type, failed deepest, and has the fewest problems.
    const depth = (problems: Problem[]): number => Math.min(...problems.map((problem) => problem.path.length));
    const ofItsType = issue.errors.filter((option) => !option.some(isOfAnotherType));
    const options = (ofItsType.length > 0 ? ofItsType : issue.errors).map((option) => problemsOf(option, path));
    return options.sort((a, b) => depth(b) - depth(a) || a.length - b.length)[0] ?? [];
  });
}

function isOfAnotherType({ code, path }: z.core.$ZodIssue): boolean {
  return code === 'invalid_type' && path.length === 0;
}

function offsetOf(document: Document, { path, atKey }: Problem): number {
  const parent = document.getIn(path.slice(0, -1), true);
  if (atKey && isMap(parent)) {
    const key = parent.items.find((pair) => isScalar(pair.key) && String(pair.key.value) === path.at(-1))?.key;
    if (isNode(key) && key.range) return key.range[0];
  }
  for (let length = path.length; length >= 0; length--) {
    const node = document.getIn(path.slice(0, length), true);
    if (isNode(node) && node.range) return node.range[0];
  }
  return 0;
}

/** Lists the valid words, and first suggests the nearest if `word` looks like a misspelling of it. */
export function expectedOneOf(word: string, valid: readonly string[]): string {
  const [nearest] = valid
    .map((option) => ({ option, distance: editDistance(word.toLowerCase().slice(0, 100), option.toLowerCase()) }))
    .sort((a, b) => a.distance - b.distance);
  const near = nearest && nearest.distance <= Math.max(2, nearest.option.length / 3);
  return `${near ? `did you mean "${nearest.option}"? Expected` : 'expected'} one of: ${valid.join(', ')}`;
}

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 1; i <= a.length; i++) {
    const next = [i];
    for (let j = 1; j <= b.length; j++) {
      next[j] = Math.min(row[j]! + 1, next[j - 1]! + 1, row[j - 1]! + (a[i - 1] === b[j - 1] ? 0 : 1));
    }
    row = next;
  }
  return row[b.length]!;
}
