/** Tells a change that only adds lines to a file from one that alters what is there. */
import { isObject, type JsonObject } from '../../core/json.ts';
import type { SimpleCommand } from './shell.ts';

function linesOf(text: string): string[] {
  return text
    .split('\n')
    .map((line) => line.trimEnd())
    .filter((line) => line !== '');
}

function linesAdded(before: string, after: string): string[] | undefined {
  const missing = linesOf(before).reverse();
  const added = linesOf(after).filter((line) => line !== missing.at(-1) || missing.pop() === undefined);
  return missing.length === 0 ? added : undefined;
}

function edited(before: string, edits: unknown[]): string | undefined {
  let text = before;
  for (const edit of edits.slice(0, 20)) {
    const { oldText, newText } = isObject(edit) ? edit : ({} as JsonObject);
    if (typeof oldText !== 'string' || typeof newText !== 'string' || text.split(oldText).length !== 2)
      return undefined;
    text = text.replace(oldText, () => newText);
  }
  return edits.length <= 20 ? text : undefined;
}

function patchAdditions(patch: string, isNew: boolean): string[] | undefined {
  const lines = linesOf(patch);
  const headers = lines.filter((line) => line.startsWith('*** ') && line.includes(':'));
  const isOneFile = headers.length === 1 && headers[0]?.startsWith(isNew ? '*** Add File' : '*** Update File');
  if (!isOneFile || !lines.every((line) => '*@+ '.includes(line.charAt(0)))) return undefined;
  return lines.filter((line) => line.startsWith('+')).map((line) => line.slice(1));
}

/** A file's text after a call that writes or edits it. Undefined if that cannot be told. */
export function textAfter(args: JsonObject, before: string): string | undefined {
  const { content, edits } = args;
  return typeof content === 'string' ? content : edited(before, Array.isArray(edits) ? edits : [args]);
}

/** The lines that a file tool would add to `before`. Undefined if it would do more, or if that cannot be told. */
export function addedByTool(args: JsonObject, before: string): string[] | undefined {
  const { content, edits, input, oldText } = args;
  if ([content, edits, input, oldText].filter((form) => form !== undefined).length !== 1) return undefined;
  if (typeof input === 'string') return patchAdditions(input, before === '');
  const after = textAfter(args, before);
  return after === undefined ? undefined : linesAdded(before, after);
}

/** What a step prints, if its own words say so. */
export function printedBy({ argv: [program, ...args], input }: SimpleCommand): string | undefined {
  if (program === 'cat' && args.length === 0)
    return typeof input === 'object' && 'text' in input ? input.text : undefined;
  const isPlainFormat = program === 'printf' && args[0] === '%s\\n';
  if (isPlainFormat) return args.slice(1).join('\n');
  const text = args.join(' ');
  return program === 'echo' && !text.includes('\\') && !/^-[neE]+(?: |$)/.test(text) ? text : undefined;
}

/** The lines that a step would add to the file that its output goes to. */
export function addedByStep(step: SimpleCommand, before: string): string[] | undefined {
  const text = step.writes.length === 1 ? printedBy(step) : undefined;
  if (text === undefined) return undefined;
  return linesAdded(before, step.appends ? `${before}${text}` : text);
}
