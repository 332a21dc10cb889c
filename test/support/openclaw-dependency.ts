import { createRequire } from 'node:module';
import { ensureOpenClaw, PINNED_OPENCLAW } from '../../src/setup/openclaw.ts';

/** Loads a library as OpenClaw ships it, so that a test talks to the very client that the agent uses. */
export async function openClawDependency(specifier) {
  const { entry } = await ensureOpenClaw({ version: PINNED_OPENCLAW });
  return createRequire(entry)(specifier);
}
