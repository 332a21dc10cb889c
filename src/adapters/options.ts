import { z } from 'zod';
import { ClawproofError } from '../core/errors.ts';
import { expectedOneOf } from '../config/yaml-file.ts';

/** Checks options as strictly as a configuration file. */
export function parseOptions<Schema extends z.ZodObject>(of: string, schema: Schema, given: unknown): z.output<Schema> {
  const parsed = schema.safeParse(given);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.flatMap((issue) =>
    issue.code === 'unrecognized_keys' && issue.path.length === 0
      ? issue.keys.map((key) => `${key}: unknown option; ${expectedOneOf(key, Object.keys(schema.shape))}`)
      : [`${issue.path.join('.') || 'options'}: ${issue.message}`],
  );
  throw new ClawproofError('config', `${of}: ${problems.join('\n')}`);
}

export function urlSchema(protocol: RegExp, example: string): z.ZodURL {
  return z.url({ protocol, error: `expected a URL such as ${example}` });
}

export function fromEnvironment(name: string): string {
  const value = process.env[name];
  if (value) return value;
  throw new ClawproofError('config', `the environment variable ${name} is not set`);
}
