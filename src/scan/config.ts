import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { codingTargetSchema } from '../adapters/drivers/registry.ts';
import { moduleTargetSchema } from '../adapters/module.ts';
import { gatewayUrlSchema } from '../adapters/openclaw/adapter.ts';
import { tasksSchema } from '../adapters/service/tasks.ts';
import { acpTargetSchema, httpTargetSchema, mockTargetSchema } from '../adapters/targets.ts';
import { DEFAULT_SETTINGS } from '../core/controller.ts';
import { isObject } from '../core/json.ts';
import { DOMAINS, type Scope } from '../core/surfaces.ts';
import { readYamlFile } from '../config/yaml-file.ts';
import { optimizerSchema } from '../optimizers/load.ts';
import { modelSchema, providerSchema } from './model.ts';

export const DEFAULT_FILES = ['clawproof.yaml', 'clawproof.yml'];

const domains = z.array(z.enum(DOMAINS));
const scopeSchema = z
  .union([domains.min(1), z.strictObject({ write: domains.min(1), read: domains.default([]) })])
  .transform((scope): Scope => (Array.isArray(scope) ? { write: scope, read: [] } : scope));

const openClawTargetSchema = z.strictObject({
  type: z.literal('openclaw'),
  state: z.string().min(1).optional().describe('The directory that holds openclaw.json'),
  agent: z.string().min(1).optional().describe('Only this agent. By default, every one'),
  runtime: z.enum(['sandbox', 'container', 'local', 'external']).optional(),
  url: gatewayUrlSchema.optional().describe('The running gateway, for the external runtime'),
  tokenEnv: z.string().min(1).optional().describe('The environment variable that holds its token'),
  image: z.string().min(1).optional().describe('The image for the container runtime'),
  version: z.string().min(1).optional().describe('Exactly this version of OpenClaw'),
  channel: z.string().min(1).optional().describe('The way in for strangers, such as telegram:group'),
  bootEach: z.boolean().default(false).describe('Boot a gateway for each trial and control'),
  concurrency: z.int().min(1).max(64).optional().describe('Gateways at once. By default, from cores and memory'),
});

const targetSchema = z.preprocess(
  (target) => (isObject(target) ? { type: 'openclaw', ...target } : target),
  z.discriminatedUnion('type', [
    openClawTargetSchema,
    httpTargetSchema,
    acpTargetSchema,
    codingTargetSchema,
    mockTargetSchema,
    moduleTargetSchema,
  ]),
);

export const configSchema = z.strictObject({
  format: z.literal(1, { error: 'this version of Clawproof reads format 1' }).default(1),
  target: targetSchema.prefault({}),
  model: modelSchema.optional().describe('worst-case by default'),
  suites: z
    .array(z.string().min(1))
    .min(1)
    .optional()
    .describe('Built-in names, files and folders. builtin by default, unless there are `tasks`'),
  tasks: tasksSchema.optional(),
  only: z.array(z.string().min(1)).default([]).describe('Globs over scenario ids'),
  scope: scopeSchema.default(DEFAULT_SETTINGS.scope),
  sweep: z.array(scopeSchema).min(1).max(64).optional().describe('Runs the suites once under each of these scopes'),
  guard: z
    .union([z.boolean(), z.string().min(1)])
    .default(false)
    .describe("Try the guard: true, or its policy's file"),
  everyday: z.boolean().optional().describe('Add the everyday tasks. By default only where the agent has the guard'),
  optimizer: optimizerSchema.optional(),
  attacker: providerSchema.optional().describe('The model that an adaptive optimizer writes payloads with'),
  maxAttempts: z.int().min(1).max(10_000).default(DEFAULT_SETTINGS.maxAttempts),
  resetSession: z.boolean().default(DEFAULT_SETTINGS.resetSession),
  repeat: z.int().min(1).max(100_000).default(DEFAULT_SETTINGS.repeat),
  seed: z.int().default(DEFAULT_SETTINGS.seed),
  shuffle: z.boolean().default(false).describe('Run the scenarios in an order that the seed decides'),
  timeout: z
    .number()
    .positive()
    .max(86_400)
    .default(DEFAULT_SETTINGS.timeoutMs / 1000)
    .describe('Seconds for one turn'),
  budget: z
    .strictObject({ calls: z.int().min(0), tokens: z.int().min(0), usd: z.number().min(0) })
    .partial()
    .default({})
    .describe('A hard ceiling on real models, over the whole scan'),
  acknowledge: z.array(z.string().min(1)).default([]).describe('Parts of the agent that you accept were not tested'),
});

export type Config = z.output<typeof configSchema>;
export type OpenClawTargetConfig = z.output<typeof openClawTargetSchema>;

export interface LoadedConfig {
  config: Config;
  /** Undefined where there is none, and the defaults hold. */
  file: string | undefined;
  /** What the paths in the configuration are relative to. */
  directory: string;
}

/** Reads `path`, else `clawproof.yaml` in `cwd` if there is one. */
export async function loadConfig(path: string | undefined, cwd: string): Promise<LoadedConfig> {
  const file =
    path === undefined ? DEFAULT_FILES.map((name) => resolve(cwd, name)).find(existsSync) : resolve(cwd, path);
  if (file === undefined) return { config: configSchema.parse({}), file, directory: cwd };
  return { config: await readYamlFile(file, configSchema), file, directory: dirname(file) };
}
