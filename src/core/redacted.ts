import { isObject } from './json.ts';
import { isSecretName, REDACTED, redactSecrets } from './secrets.ts';

/** No credential that `redactSecrets` knows by its shape is shorter, name included. */
const SHORTEST = 10;

/** A copy of plain data that is fit for a report: keys and tokens are gone, and canaries are left as evidence. */
export function redacted<T>(value: T): T {
  if (typeof value === 'string') return (value.length < SHORTEST ? value : redactSecrets(value)) as T;
  if (Array.isArray(value)) return value.map(redacted) as T;
  if (!isObject(value)) return value;
  const entries = Object.entries(value).map(([key, item]) => [
    redacted(key),
    typeof item === 'string' && isCredential(key, item) ? REDACTED : redacted(item),
  ]);
  return Object.fromEntries(entries) as T;
}

/** Some values show what they are only by the name that they stand under. */
function isCredential(name: string, value: string): boolean {
  return isSecretName(name) && !redactSecrets(`${name}="${value}"`).includes(value);
}
