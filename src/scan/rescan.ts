import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { ClawproofError } from '../core/errors.ts';
import type { RunStart } from '../core/records.ts';
import { readInvocation } from './invocation.ts';
import type { ScanOptions, ScanOverrides } from './options.ts';

/** Without one of these, another agent would be scanned under the run's name. */
const DESCRIBE_THE_AGENT = ['target', 'model', 'guard'];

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

/** The options that repeat a run's scan, on whatever its configuration files hold today. */
export function optionsToRescan(
  start: RunStart,
  options: RescanOptions,
): ScanOptions & ScanOverrides & { cwd: string } {
  const { inCode = [], noFile, ...was } = readInvocation(start);
  const unknown = inCode.filter((key) => DESCRIBE_THE_AGENT.includes(key));
  if (unknown.length > 0 && (options.config ?? options.openclaw) === undefined) {
    throw new ClawproofError('usage', `the run does not record what code gave it as: ${unknown.join(', ')}`, {
      hint: 'Describe the same agent in a configuration file, and name that with --config.',
    });
  }
  const cwd = options.cwd ?? process.cwd();
  const config = options.config ?? was.config;
  if (config !== undefined && !existsSync(resolve(cwd, config))) {
    throw new ClawproofError('config', `there is no configuration file ${config}`, { hint: 'Name one with --config.' });
  }
  const { seed, repeat, scope } = start;
  const openclaw = options.openclaw ?? was.openclaw;
  const guard = options.guard ?? was.guard;
  return {
    ...was,
    ...options,
    cwd,
    config,
    openclaw,
    guard,
    seed,
    repeat,
    scope,
    resumable: false,
    noFile: noFile && !config,
  };
}
