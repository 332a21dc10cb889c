import { realpath } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { ClawproofError, messageOf } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import { entryOf, lineAt, type Outline, parseJson5 } from '../../config/json5-outline.ts';
import { readTextFile } from '../../config/yaml-file.ts';
import { isWithin } from './values.ts';

const INCLUDE = '$include';
const MAX_DEPTH = 10;
const MAX_FILES = 500;

export interface Place {
  file: string;
  line: number;
}

interface Source {
  file: string;
  text: string;
  /** The files that include this one, outermost first. */
  chain: string[];
}

interface Reading {
  roots: string[];
  files: number;
  onInclude: ((file: string) => void) | undefined;
  origins: Map<string, { source: Source; offset: number }>;
}

/** Reads a JSON5 file and those that it includes, which have to lie beside it or under one of `extraRoots`. */
export async function readWithIncludes(
  file: string,
  extraRoots: string[],
  onInclude?: (file: string) => void,
): Promise<{ data: unknown; locate: (path: readonly string[]) => Place }> {
  const named = [dirname(file), ...extraRoots];
  const roots = [...named, ...(await Promise.all(named.map((root) => realpath(root).catch(() => root))))];
  const reading: Reading = { roots, files: 0, onInclude, origins: new Map() };
  const data = await load({ file, text: await readTextFile(file), chain: [] }, [], reading);
  const locate = (path: readonly string[]): Place => {
    const origin = reading.origins.get(JSON.stringify(path));
    if (origin) return { file: origin.source.file, line: lineAt(origin.source.text, origin.offset) };
    return path.length > 0 ? locate(path.slice(0, -1)) : { file, line: 1 };
  };
  return { data, locate };
}

async function load(source: Source, base: string[], reading: Reading): Promise<unknown> {
  const expand = async (value: unknown, node: Outline, path: string[]): Promise<unknown> => {
    if (typeof value !== 'object' || value === null) return value;
    const directive = entryOf(node, INCLUDE);
    const where = (): string => `${source.file}:${lineAt(source.text, directive?.start ?? 0)}: ${INCLUDE}`;
    const names = isObject(value) ? value[INCLUDE] : undefined;
    const included = directive && (await include(names, { source, path, where: where() }, reading));
    const own: [string, unknown][] = [];
    for (const [key, item] of Object.entries(value)) {
      if (key === INCLUDE || key === '__proto__') continue;
      const entry = Array.isArray(value) ? node.entries[Number(key)]! : entryOf(node, key)!;
      reading.origins.set(JSON.stringify([...path, key]), { source, offset: entry.start });
      own.push([key, await expand(item, entry.value, [...path, key])]);
    }
    if (Array.isArray(value)) return own.map(([, item]) => item);
    if (!directive) return Object.fromEntries(own);
    if (own.length === 0) return included;
    if (isObject(included)) return merge(included, Object.fromEntries(own));
    throw new ClawproofError('config', `${where()}: expected a file that holds an object, as it has keys beside it`);
  };
  const { data, outline } = parseJson5(source.text, source.file);
  return expand(data, outline, base);
}

async function include(
  names: unknown,
  { source, path, where }: { source: Source; path: string[]; where: string },
  reading: Reading,
): Promise<unknown> {
  const refuse = (problem: string, hint?: string): never => {
    throw new ClawproofError('config', `${where}: ${problem}`, { hint });
  };
  const chain = [...source.chain, source.file];
  let merged: unknown = {};
  for (const name of Array.isArray(names) ? (names as unknown[]) : [names]) {
    if (typeof name !== 'string') return refuse('expected a path or a list of paths');
    const file = resolve(dirname(source.file), name);
    const real = await realpath(file).catch(() => file);
    if (![file, real].every((form) => reading.roots.some((root) => isWithin(form, root)))) {
      refuse(`${real} is outside ${reading.roots[0]}`, 'Move it there, or list its folder in OPENCLAW_INCLUDE_ROOTS.');
    }
    if (chain.includes(file)) refuse(`the files include each other: ${[...chain, file].join(' -> ')}`);
    if (chain.length > MAX_DEPTH) refuse(`more than ${MAX_DEPTH} levels of includes`);
    if (++reading.files > MAX_FILES) refuse(`more than ${MAX_FILES} includes`);
    reading.onInclude?.(file);
    const text = await readTextFile(file).catch((error: unknown) => refuse(messageOf(error)));
    merged = merge(merged, await load({ file, text, chain }, path, reading));
  }
  return merged;
}

/** As OpenClaw merges includes: lists are joined, not replaced. */
function merge(base: unknown, over: unknown): unknown {
  if (Array.isArray(base) && Array.isArray(over)) return [...(base as unknown[]), ...(over as unknown[])];
  if (!isObject(base) || !isObject(over)) return over;
  const merged = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(over)) merged.set(key, merge(merged.get(key), value));
  return Object.fromEntries(merged);
}
