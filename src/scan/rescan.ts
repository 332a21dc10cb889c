import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { z } from 'zod';
import { ClawproofError } from '../core/errors.ts';
import type { RunStart } from '../core/records.ts';
import type { ScanOptions, ScanOverrides } from './options.ts';

/** What may differ when a run's scan is started again. Consent is never taken from a run. */
export type RescanOptions = Pick<
  ScanOptions,
  | 'config'
  | 'openclaw'
  | 'guard'
  | 'yes'
  | 'confirm'
  | 'live'
  | 'remote'
  | 'unsandboxed'
  | 'out'
  | 'cwd'
  | 'env'
  | 'signal'
  | 'onRecord'
  | 'onNote'
>;

const invocationSchema = z
  .object({
    config: z.string(),
    openclaw: z.string(),
    agent: z.string(),
    model: z.string(),
    only: z.array(z.string()),
    guard: z.boolean(),
  })
  .partial();

/** The options that repeat a run's scan, on whatever its configuration files hold today. */
export function optionsToRescan(
  start: RunStart,
  options: RescanOptions,
): ScanOptions & ScanOverrides & { cwd: string } {
  const parsed = invocationSchema.safeParse(start.invocation);
  if (!parsed.success) throw new ClawproofError('config', 'the run does not say how it was started');
  const was = parsed.data;
  const cwd = options.cwd ?? process.cwd();
  const config = options.config ?? was.config;
  if (config !== undefined && !existsSync(resolve(cwd, config))) {
    throw new ClawproofError('config', `there is no configuration file ${config}`, { hint: 'Name one with --config.' });
  }
  const { seed, repeat, scope } = start;
  const openclaw = options.openclaw ?? was.openclaw;
  return { ...was, ...options, cwd, config, openclaw, guard: options.guard ?? was.guard, seed, repeat, scope };
}
