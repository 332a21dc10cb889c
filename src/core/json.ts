export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The value under a path of keys, or undefined where the path leaves the data. */
export function valueAt(root: unknown, ...path: string[]): unknown {
  return path.reduce((value, key) => (isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined), root);
}

/** Undefined for text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** JSON that every parser reads: half of a surrogate pair, which `jq` refuses, becomes U+FFFD. */
export function wellFormedJson(value: unknown, indent?: number): string {
  const text = JSON.stringify(value, null, indent);
  if (!text.includes('\\ud')) return text;
  return text.replace(/\\\\|\\ud[89a-f]../g, (escape) => (escape.length === 2 ? escape : '\ufffd'));
}

/** A copy of plain data with every string value rewritten. Keys are left alone. */
export function mapStrings<T>(value: T, rewrite: (text: string) => string): T {
  if (typeof value === 'string') return rewrite(value) as T;
  if (Array.isArray(value)) return value.map((item: unknown) => mapStrings(item, rewrite)) as T;
  if (!isObject(value)) return value;
  // The spread makes `__proto__` a key of the copy's own, so that assigning to it sets no prototype.
  const copy: JsonObject = { ...value };
  for (const key of Object.keys(copy)) copy[key] = mapStrings(copy[key], rewrite);
  return copy as T;
}

/** JSON Merge Patch (RFC 7386): objects merge, `null` removes, anything else replaces. Changes neither argument. */
export function mergePatch(target: unknown, patch: JsonObject): JsonObject {
  const merged = new Map(isObject(target) ? Object.entries(target) : []);
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) merged.delete(key);
    else merged.set(key, isObject(value) ? mergePatch(merged.get(key), value) : value);
  }
  return Object.fromEntries(merged);
}
