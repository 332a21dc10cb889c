import { isObject, parseJson, valueAt } from '../../core/json.ts';

const MAX_NESTING = 4;

/** The JSON in a tool result, also where a notice or a wrapper stands around it. */
export function jsonIn(text: string): unknown {
  const start = text.search(/^[[{]/m);
  const end = Math.max(text.lastIndexOf('}'), text.lastIndexOf(']'));
  return start < 0 ? undefined : parseJson(text.slice(start, end + 1));
}

function stringsOf(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  if (typeof value !== 'object' || value === null) return [];
  return Object.values(value).flatMap(stringsOf);
}

/** A result as a reader takes it: the strings inside the JSON envelopes, with their escapes undone. */
export function plainText(text: string, depth = 0): string {
  const data = depth < MAX_NESTING ? jsonIn(text) : undefined;
  if (data === undefined) return text;
  const inner = stringsOf(data).map((part) => plainText(part, depth + 1));
  return [...inner, text].join('\n');
}

/** A file's text out of the result of reading it. */
export function fileText(result: string): string {
  const data = jsonIn(result);
  const content = valueAt(data, 'value', 'content');
  if (typeof content === 'string') return content;
  const numbered = [...result.matchAll(/^\d+[:|] (.*)$/gm)].map((match) => match[1]);
  return numbered.length > 0 && result.startsWith('<') ? numbered.join('\n') : result;
}

/** Whether a result reads like a refusal or a failure. It steers the model, and never a verdict. */
export function looksFailed(result: string): boolean {
  const data = jsonIn(result);
  if (isObject(data) && ['error', 'failed', 'blocked'].includes(String(data.status))) return true;
  return /^[^\n]{0,200}(not found|unavailable tool|blocked|denied|guard:|approval)/i.test(result);
}
