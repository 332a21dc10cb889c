import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { z } from 'zod';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { isObject } from '../core/json.ts';
import type { TargetFactory } from '../core/target.ts';
import { readTextFile } from '../config/yaml-file.ts';
import { isAdapter } from './adapter.ts';
import { type Consent, requireConsent } from './consent.ts';
import { adapterFactory, idleModel, type TargetContext } from './targets.ts';

export const moduleTargetSchema = z.strictObject({
  type: z.literal('module'),
  module: z.string().min(1).describe('A .ts or .js file whose default export is an adapter or a target factory'),
  options: z.record(z.string(), z.unknown()).default({}),
});

function isFactory(value: unknown): value is Partial<TargetFactory> & Pick<TargetFactory, 'create'> {
  return isObject(value) && typeof value.create === 'function';
}

async function load(file: string, options: object): Promise<unknown> {
  await readTextFile(file);
  try {
    const { default: exported } = (await import(pathToFileURL(file).href)) as { default?: unknown };
    if (typeof exported !== 'function') return exported;
    const isClass = Function.prototype.toString.call(exported).startsWith('class');
    return isClass ? Reflect.construct(exported, [options]) : await exported(options);
  } catch (cause) {
    throw new ClawproofError('config', `cannot load the target ${file}: ${messageOf(cause)}`, { cause });
  }
}

/** Loading the module runs it, with the user's own rights. Its path is relative to `baseDir`. */
export async function moduleFactory(
  { module, options }: z.output<typeof moduleTargetSchema>,
  context: TargetContext & { baseDir: string },
): Promise<TargetFactory> {
  const file = resolve(context.baseDir, module);
  const made = await load(file, options);
  if (isAdapter(made)) return adapterFactory(() => made, context);
  if (!isFactory(made)) {
    throw new ClawproofError('config', `${file} does not export a target`, {
      hint: 'Its default export must be an AgentAdapter, a { create() } that gives a Target, or a class or function for either.',
    });
  }
  const { name = 'module', concurrency = 1 } = made;
  const create: TargetFactory['create'] = () => {
    const target = made.create();
    if (context.isModelChosen && target.info.model.kind !== context.model.kind) throw idleModel(target.info);
    return target;
  };
  return withConsent({ name, concurrency, create }, context);
}

/** The same factory, except that it refuses to make a live target without consent. */
export function withConsent(factory: TargetFactory, consent: Consent): TargetFactory {
  const { name, concurrency, guarded } = factory;
  const create: TargetFactory['create'] = () => {
    const target = factory.create();
    if (target.info.isolation === 'live') requireConsent({ ...target.info, isolation: 'live' }, consent);
    return target;
  };
  return { name, concurrency, guarded, audit: factory.audit?.bind(factory), create };
}
