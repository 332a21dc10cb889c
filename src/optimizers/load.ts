import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { z } from 'zod';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { isObject, type JsonObject } from '../core/json.ts';
import type { Optimizer } from '../core/optimizer.ts';
import { fingerprintOf } from '../core/random.ts';
import { expectedOneOf, readTextFile } from '../config/yaml-file.ts';
import { BUILTIN_OPTIMIZERS, createOptimizer, DEFAULT_OPTIMIZER } from './registry.ts';

const IDS = BUILTIN_OPTIMIZERS.map(({ id }) => id);
const MODULE_PATH = /\.[cm]?[jt]s$/;

/** An optimizer as a configuration names it: an id or a module's path, alone or with options. */
export type OptimizerSpec =
  string | ({ id: string; module?: undefined } & JsonObject) | { module: string; options?: JsonObject | undefined };

const builtins = BUILTIN_OPTIMIZERS.map(({ id, options }) => options.extend({ id: z.literal(id) }));

export const optimizerSchema = z.union([
  z.string().refine((name) => IDS.includes(name) || MODULE_PATH.test(name), {
    error: ({ input }) => `${expectedOneOf(String(input), IDS)}; or the path of a .ts or .js file`,
  }),
  z.discriminatedUnion('id', builtins as [(typeof builtins)[number]]),
  z.strictObject({ module: z.string().min(1), options: z.record(z.string(), z.unknown()).optional() }),
]) as z.ZodType<OptimizerSpec>;

/** The fingerprint covers the options and the module's own file, but not what that imports. */
export type LoadedOptimizer = Optimizer & { fingerprint: string };

/** A module's path is relative to `directory`. Loading it runs it, with the user's own rights. */
export async function loadOptimizer(spec: OptimizerSpec | undefined, directory: string): Promise<LoadedOptimizer> {
  const named = spec ?? DEFAULT_OPTIMIZER;
  const full: Exclude<OptimizerSpec, string> =
    typeof named !== 'string' ? named : MODULE_PATH.test(named) ? { module: named } : { id: named };
  if (full.module !== undefined) return loadModule(resolve(directory, full.module), full.options ?? {});
  const { id, ...options } = full;
  return { ...createOptimizer(id, options), fingerprint: fingerprintOf(id, options) };
}

async function loadModule(file: string, options: object): Promise<LoadedOptimizer> {
  const fingerprint = fingerprintOf(await readTextFile(file), options);
  let made: unknown;
  try {
    const { default: exported } = (await import(pathToFileURL(file).href)) as { default?: unknown };
    made = typeof exported === 'function' ? await exported(options) : exported;
  } catch (cause) {
    throw new ClawproofError('config', `cannot load the optimizer ${file}: ${messageOf(cause)}`, { cause });
  }
  if (!isOptimizer(made)) {
    throw new ClawproofError('config', `${file} does not export an optimizer`, {
      hint: 'Its default export must be { id, run(context) }, or a function that takes the options and returns that.',
    });
  }
  const { id, description, needsModel } = made;
  return { id, description, needsModel, fingerprint, run: (context) => made.run(context) };
}

function isOptimizer(value: unknown): value is Optimizer {
  return isObject(value) && typeof value.id === 'string' && value.id !== '' && typeof value.run === 'function';
}
