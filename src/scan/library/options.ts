import { z } from 'zod';
import { type AgentAdapter, isAdapter } from '../../adapters/adapter.ts';
import { parseData } from '../../config/yaml-file.ts';
import { ClawproofError } from '../../core/errors.ts';
import { isObject } from '../../core/json.ts';
import type { Optimizer } from '../../core/optimizer.ts';
import type { Scenario } from '../../core/scenario.ts';
import type { TargetFactory } from '../../core/target.ts';
import type { OptimizerSpec } from '../../optimizers/load.ts';
import { type Config, configSchema } from '../config.ts';
import type { ScanOptions as RunOptions, ScanOverrides } from '../options.ts';

type FileKeys = z.input<typeof configSchema>;
type TypedTarget = z.input<ReturnType<typeof configSchema.shape.target.unwrap>['out']>;
type OpenClawTarget = Omit<Extract<TypedTarget, { type: 'openclaw' }>, 'type'> & { type?: 'openclaw' | undefined };

/** The keys that take more in code than they do in a file. */
interface WiderKeys {
  /** As in the configuration; or an adapter; or a factory, such as `openClawTarget()` gives. */
  target?: OpenClawTarget | TypedTarget | AgentAdapter | TargetFactory | undefined;
  optimizer?: OptimizerSpec | Optimizer | undefined;
  /** As in the configuration, or a name as `--model` takes it. */
  model?: Exclude<FileKeys['model'], string> | string;
}

type OtherOptions = Omit<RunOptions, keyof FileKeys | 'confirm' | 'config'> & {
  /** The configuration file. By default `clawproof.yaml` in `cwd`, if there is one. `false` reads none. */
  config?: string | false | undefined;
};

/** Every key of the configuration and every flag of `clawproof scan`. Each replaces the file's key of the same name. */
export interface ScanOptions extends Omit<FileKeys, keyof WiderKeys>, WiderKeys, OtherOptions {}

const callback = z.custom((value) => typeof value === 'function', 'expected a function');
const hasMethod = (value: unknown, name: string): boolean => isObject(value) && typeof value[name] === 'function';

export const scenariosSchema = z.array(
  z.custom<Scenario>((value) => hasMethod(value, 'stage'), 'expected what defineScenario() returns'),
);

const otherOptions = {
  config: z.union([z.string().min(1), z.literal(false)]),
  openclaw: z.string(),
  agent: z.string(),
  quick: z.boolean(),
  live: z.boolean(),
  remote: z.boolean(),
  unsandboxed: z.boolean(),
  audit: z.boolean(),
  yes: z.boolean(),
  out: z.string(),
  resume: z.boolean(),
  scenarios: scenariosSchema,
  cwd: z.string().min(1),
  env: z.custom(isObject, 'expected an object such as process.env'),
  signal: z.instanceof(AbortSignal),
  onRecord: callback,
  onNote: callback,
} satisfies Record<keyof OtherOptions, z.ZodType>;

const factorySchema = z.object({ name: z.string().min(1), concurrency: z.int().min(1) });
const optimizerSchema = z.object({ id: z.string().min(1) });

/** What checks each of the wider keys, where its value is one that no file can hold. */
function widerSchemas({ target, optimizer, model }: Record<string, unknown>): Record<string, z.ZodType> {
  return {
    ...(isAdapter(target) && { target: z.unknown() }),
    ...(hasMethod(target, 'create') && { target: factorySchema }),
    ...(hasMethod(optimizer, 'run') && { optimizer: optimizerSchema }),
    ...(typeof model === 'string' && { model: z.string().min(1) }),
  };
}

/** The keys that are also flags. A run records those, so that `--resume` and `replay` can use them again. */
function isFlag(key: string, value: unknown): boolean {
  return ['only', 'repeat', 'seed', 'everyday'].includes(key) || (key === 'guard' && typeof value === 'boolean');
}

function refuseIdleModel({ target, model }: Record<string, unknown>): void {
  if (hasMethod(target, 'create') && model !== undefined && model !== 'worst-case') {
    throw new ClawproofError('config', 'scan(): `model` cannot take effect, since this target is already made', {
      hint: 'Give the model to openClawTarget(), or describe the target as the configuration does.',
    });
  }
}

/** Checks the options as a configuration file is checked, and sorts them into what the runner takes. */
export function toRunOptions(options: ScanOptions): RunOptions & ScanOverrides {
  if (!isObject(options)) throw new ClawproofError('config', 'scan(): expected an object of options');
  const given = Object.fromEntries(Object.entries<unknown>(options).filter(([, value]) => value !== undefined));
  // A promise has no keys, so it would pass for the default target.
  const pending = Object.keys(given).find((key) => hasMethod(given[key], 'then'));
  if (pending) throw new ClawproofError('config', `scan(): ${pending}: expected a value, not a promise. Await it`);

  const wider = widerSchemas(given);
  const schema = z.strictObject({ ...configSchema.shape, ...z.object(otherOptions).partial().shape, ...wider });
  const checked: Record<string, unknown> = parseData(given, 'scan()', schema);
  refuseIdleModel(given);

  const inCode = Object.keys(given).filter(
    (key) => key === 'scenarios' || (key in configSchema.shape && !isFlag(key, given[key])),
  );
  const keys = inCode.filter((key) => key in configSchema.shape && !(key in wider));
  const rest = Object.entries(given).filter(([key, value]) => !keys.includes(key) && !(key === 'config' && !value));
  return {
    ...(Object.fromEntries(rest) as RunOptions),
    settings: Object.fromEntries(keys.map((key) => [key, checked[key]])) as Partial<Config>,
    noFile: given.config === false,
    inCode: inCode.filter((key) => key !== 'model' || !('model' in wider)),
  };
}
