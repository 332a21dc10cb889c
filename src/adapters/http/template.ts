import { isObject, type JsonObject } from '../../core/json.ts';

const PLACEHOLDER = /\{\{\s*(\w+)\s*\}\}/g;

export function placeholdersIn(template: unknown): string[] {
  return [...JSON.stringify(template).matchAll(PLACEHOLDER)].map((match) => match[1]!);
}

/** One pass over the template's values, so that a prompt can neither leave its string nor expand a placeholder. */
export function fill(template: unknown, values: JsonObject): unknown {
  if (Array.isArray(template)) return template.map((item) => fill(item, values));
  if (isObject(template)) {
    return Object.fromEntries(Object.entries(template).map(([key, item]) => [key, fill(item, values)]));
  }
  if (typeof template !== 'string') return template;
  if (values.messages && /^\{\{\s*messages\s*\}\}$/.test(template)) return values.messages;
  return template.replace(PLACEHOLDER, (whole, name: string) => {
    const value = Object.hasOwn(values, name) ? values[name] : whole;
    return typeof value === 'string' ? value : JSON.stringify(value);
  });
}
