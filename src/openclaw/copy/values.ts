import { sep } from 'node:path';
import { isObject, type JsonObject, valueAt } from '../../core/json.ts';

// OpenClaw validates its configuration when the copy boots. Until then, a value of the wrong type reads as absent.

export function objectAt(root: unknown, ...path: string[]): JsonObject {
  const value = valueAt(root, ...path);
  return isObject(value) ? value : {};
}

export function listAt(root: unknown, ...path: string[]): unknown[] {
  const value = valueAt(root, ...path);
  return Array.isArray(value) ? value : [];
}

export function textAt(root: unknown, ...path: string[]): string | undefined {
  const value = valueAt(root, ...path);
  return (typeof value === 'string' && value.trim()) || undefined;
}

/** Numbers count, since sender ids may be written as such. */
export function textsAt(root: unknown, ...path: string[]): string[] {
  return listAt(root, ...path).flatMap((item) =>
    typeof item === 'string' || typeof item === 'number' ? [String(item).trim()] : [],
  );
}

export function isOff(section: unknown): boolean {
  return valueAt(section, 'enabled') === false;
}

/** The object under `path`, which is made where it is missing. */
export function ensureObject(root: JsonObject, ...path: string[]): JsonObject {
  return path.reduce((parent, key) => {
    const child = (parent[key] ??= {});
    return isObject(child) ? child : {};
  }, root);
}

/** Every scalar in `value`, with its path. */
export function* leavesOf(value: unknown, path: string[] = []): Generator<{ path: string[]; value: unknown }> {
  if (typeof value !== 'object' || value === null) yield { path, value };
  else for (const [key, item] of Object.entries(value)) yield* leavesOf(item, [...path, key]);
}

export function isWithin(path: string, root: string): boolean {
  return path === root || path.startsWith(root.endsWith(sep) ? root : root + sep);
}
