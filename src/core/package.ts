import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** The clone, or the installed package. */
export const PACKAGE_ROOT = resolve(import.meta.dirname, '../..');

export const VERSION = (JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8')) as { version: string })
  .version;

/** Where Clawproof keeps its own state. */
export function clawproofHome(env: NodeJS.ProcessEnv = process.env): string {
  return resolve(env.CLAWPROOF_HOME || join(homedir(), '.clawproof'));
}
