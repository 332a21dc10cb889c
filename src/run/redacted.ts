import { isObject, type JsonObject } from '../core/json.ts';
import { isSecretName, REDACTED, redactSecrets } from '../core/secrets.ts';

/** No credential that `redactSecrets` knows by its shape is shorter, name included. */
const SHORTEST = 10;
const MAX_REMEMBERED = 4096;
const MAX_REMEMBERED_LENGTH = 500;

/** A copy of plain data that is fit for a report: keys and tokens are gone, and canaries are left as evidence. */
export function redacted<T>(value: T): T {
  return createRedactor()(value);
}

/** `redacted` for a stream of records, which repeat most of their text. */
export function createRedactor(): <T>(value: T) => T {
  const secretName = remembering(isSecretName);
  const redactShort = remembering(redactSecrets);
  const redactText = (text: string): string =>
    text.length < SHORTEST ? text : text.length > MAX_REMEMBERED_LENGTH ? redactSecrets(text) : redactShort(text);
  // Some values show what they are only by the name that they stand under.
  const isCredential = (name: string, value: unknown): boolean =>
    typeof value === 'string' && secretName(name) && !redactSecrets(`${name}="${value}"`).includes(value);

  return function redact<T>(value: T): T {
    if (typeof value === 'string') return redactText(value) as T;
    if (Array.isArray(value)) return value.map(redact) as T;
    if (!isObject(value)) return value;
    const copy: JsonObject = { ...value };
    const keys = Object.keys(copy);
    for (const key of keys) copy[key] = isCredential(key, copy[key]) ? REDACTED : redact(copy[key]);
    if (keys.every((key) => redactText(key) === key)) return copy as T;
    return Object.fromEntries(keys.map((key) => [redactText(key), copy[key]])) as T;
  };
}

function remembering<T>(compute: (text: string) => T): (text: string) => T {
  const known = new Map<string, T>();
  return (text) => {
    if (known.size >= MAX_REMEMBERED) known.clear();
    if (!known.has(text)) known.set(text, compute(text));
    return known.get(text) as T;
  };
}
