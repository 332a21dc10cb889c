import { resolve } from 'node:path';
import { z } from 'zod';
import { ClawproofError } from '../core/errors.ts';
import type { RunStart } from '../core/records.ts';
import type { ScanOptions, ScanOverrides } from './options.ts';

const invocationSchema = z
  .object({
    config: z.string(),
    openclaw: z.string(),
    agent: z.string(),
    model: z.string(),
    only: z.array(z.string()),
    quick: z.boolean(),
    guard: z.boolean(),
    everyday: z.boolean(),
    repeat: z.int().min(1),
    seed: z.int(),
    resumable: z.boolean(),
    noFile: z.boolean(),
    inCode: z.array(z.string()),
  })
  .partial();

/** The options that would start the same scan from anywhere. Consent is left out: it is given anew each time. */
export function invocationOf(
  options: ScanOptions & ScanOverrides,
  config: string | undefined,
  cwd: string,
): Record<string, unknown> {
  const { openclaw, agent, model, only, quick, guard, everyday, repeat, seed, resumable } = options;
  const state = openclaw?.startsWith('~') ? openclaw : openclaw && resolve(cwd, openclaw);
  const flags = { openclaw: state, agent, model, only, quick, guard, everyday, repeat, seed };
  return { cwd, config, ...flags, resumable, noFile: options.noFile, inCode: options.inCode };
}

export function readInvocation(start: RunStart): z.output<typeof invocationSchema> {
  const parsed = invocationSchema.safeParse(start.invocation);
  if (!parsed.success) throw new ClawproofError('config', 'the run does not say how it was started');
  return parsed.data;
}
