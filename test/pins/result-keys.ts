/** Their keys come from a tool's call or from OpenClaw's configuration, and are not ours. */
const OPAQUE = ['args', 'patch'];

/** The path of every key in a `result.json`. The items of a list share one path. */
export function resultKeys(value, path = '') {
  if (typeof value !== 'object' || value === null) return [];
  const keys = Array.isArray(value)
    ? value.flatMap((item) => resultKeys(item, `${path}[]`))
    : Object.entries(value).flatMap(([key, inner]) => [
        `${path}.${key}`,
        ...(OPAQUE.includes(key) ? [] : resultKeys(inner, `${path}.${key}`)),
      ]);
  return [...new Set(keys)];
}
