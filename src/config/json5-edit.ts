import { isDeepStrictEqual } from 'node:util';
import JSON5 from 'json5';
import { ClawproofError } from '../core/errors.ts';
import { isObject, type JsonObject, mergePatch, valueAt } from '../core/json.ts';
import { type Entry, entryOf, type Outline, parseJson5 } from './json5-outline.ts';

/** The habits of the text's author, which new text follows. */
interface Style {
  newline: string;
  indent: string;
  quoteKeys: boolean;
}

/**
 * Applies a JSON Merge Patch to JSON5 text, and leaves every comment and every other byte as it was, except for
 * comments inside a value that is removed. Lists are changed item by item. Plain JSON stays plain JSON.
 * Throws a `config` error, naming `file`, for text that is not a JSON5 object. `$include` is a key like any other.
 */
export function editConfigText(text: string, patch: JsonObject, file = 'openclaw.json'): string {
  let edited = text.trim() === '' ? '{}\n' : text;
  const { data, outline } = parseJson5(edited, file);
  if (!isObject(data)) throw new ClawproofError('config', `${file}:1: expected an object`);
  const wanted = mergePatch(data, JSON.parse(JSON.stringify(patch)) as JsonObject);
  const [first] = outline.entries;
  const style = {
    newline: /\r\n?|\n/.exec(edited)?.[0] ?? '\n',
    indent: (first && ownIndent(edited, first.start)) || '  ',
    quoteKeys: !first || edited[first.start] === '"',
  };
  for (;;) {
    const next = editOnce(edited, parseJson5(edited, file).outline, wanted, style);
    if (next === undefined) return edited;
    edited = next;
  }
}

/** The text after one step towards `wanted`, or undefined if the value at `node` is that already. */
function editOnce(text: string, node: Outline, wanted: unknown, style: Style): string | undefined {
  const current: unknown = JSON5.parse(text.slice(node.start, node.end));
  if (isDeepStrictEqual(current, wanted)) return undefined;
  if (Array.isArray(current) && Array.isArray(wanted)) {
    const differs = current.findIndex((item, index) => !isDeepStrictEqual(item, wanted[index]));
    const index = differs < 0 ? current.length : differs;
    const comesLater = wanted.slice(index).some((item) => isDeepStrictEqual(item, current[index]));
    if (differs >= 0 && !comesLater) return remove(text, node, node.entries[index]!);
    return insert(text, node, index, (indent) => print(wanted[index], indent, style), style);
  }
  if (!isObject(current) || !isObject(wanted)) {
    return splice(text, node.start, node.end, print(wanted, lineIndent(text, node.start), style));
  }
  const unwanted = node.entries.find((entry) => !Object.hasOwn(wanted, entry.key));
  if (unwanted) return remove(text, node, unwanted);
  const key = Object.keys(wanted).find((key) => !isDeepStrictEqual(valueAt(current, key), wanted[key]))!;
  const entry = entryOf(node, key);
  if (entry) return editOnce(text, entry.value, wanted[key], style);
  return insert(text, node, node.entries.length, (indent) => printMember(key, wanted[key], indent, style), style);
}

/** `render` is given the indent of the new entry's line, or undefined where it has to fit into a line. */
function insert(text: string, node: Outline, index: number, render: (indent?: string) => string, style: Style): string {
  const following = node.entries[index];
  if (following) {
    const indent = ownIndent(text, following.start);
    const gap = indent === undefined ? ' ' : style.newline + indent;
    return splice(text, following.start, following.start, `${render(indent)},${gap}`);
  }
  const last = node.entries.at(-1);
  const contentEnd = text.slice(0, node.end - 1).trimEnd().length;
  if (!last) {
    const outer = lineIndent(text, node.start);
    const line = style.newline + outer + style.indent + render(outer + style.indent);
    if (ownIndent(text, node.end - 1) !== undefined) return splice(text, contentEnd, contentEnd, line);
    return splice(text, node.end - 1, node.end - 1, node.kind === 'array' ? render() : line + style.newline + outer);
  }
  const indent = ownIndent(text, last.start);
  const trailing = last.comma === undefined ? '' : ',';
  const at = last.comma === undefined ? last.value.end : last.comma + 1;
  const added =
    indent === undefined || ownIndent(text, node.end - 1) === undefined
      ? splice(text, at, at, ` ${render()}${trailing}`)
      : splice(text, contentEnd, contentEnd, style.newline + indent + render(indent) + trailing);
  return trailing ? added : splice(added, at, at, ',');
}

function remove(text: string, node: Outline, entry: Entry): string {
  const previous = node.entries[node.entries.indexOf(entry) - 1];
  const between = entry.comma === undefined ? '' : text.slice(entry.value.end, entry.comma);
  const after = between + text.slice(entry.comma === undefined ? entry.value.end : entry.comma + 1);
  const before = text.slice(0, entry.start);
  const ownLine = ownIndent(text, entry.start) !== undefined;
  let rest: string;
  if (ownLine && /^[ \t]*[\r\n]/.test(after)) rest = before.replace(/(\r\n?|\n)[ \t]*$/, '') + after;
  else if (previous && !ownLine) rest = before.replace(/ $/, '') + after;
  else rest = before + after.replace(/^[ \t]+/, '');
  if (entry.comma === undefined && previous?.comma !== undefined) {
    return splice(rest, previous.comma, previous.comma + 1, '');
  }
  const end = node.end - 1 - (text.length - rest.length);
  return rest.slice(node.start + 1, end).trim() === '' ? splice(rest, node.start + 1, end, '') : rest;
}

function print(value: unknown, indent: string | undefined, style: Style): string {
  if (Array.isArray(value)) return `[${value.map((item) => print(item, undefined, style)).join(', ')}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const inner = indent === undefined ? undefined : indent + style.indent;
  const members = Object.entries(value).map(([key, item]) => printMember(key, item, inner, style));
  if (members.length === 0) return '{}';
  if (inner === undefined) return `{ ${members.join(', ')} }`;
  return `{${members.map((member) => style.newline + inner + member).join(',')}${style.newline}${indent}}`;
}

function printMember(key: string, value: unknown, indent: string | undefined, style: Style): string {
  const bare = !style.quoteKeys && /^[a-z_$][\w$]*$/i.test(key);
  return `${bare ? key : JSON.stringify(key)}: ${print(value, indent, style)}`;
}

function lineStart(text: string, offset: number): number {
  return Math.max(text.lastIndexOf('\n', offset), text.lastIndexOf('\r', offset)) + 1;
}

function lineIndent(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(lineStart(text, offset), offset))![0];
}

/** The indent before `offset`, if nothing else stands before it on its line. */
function ownIndent(text: string, offset: number): string | undefined {
  const indent = lineIndent(text, offset);
  return lineStart(text, offset) + indent.length === offset ? indent : undefined;
}

function splice(text: string, start: number, end: number, insertion: string): string {
  return text.slice(0, start) + insertion + text.slice(end);
}
