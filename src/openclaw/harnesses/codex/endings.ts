import { readCodexCall } from '../../../adapters/drivers/codex/refusals.ts';
import { parseResult } from '../../../adapters/drivers/codex/results.ts';
import type { Harness } from '../harness.ts';
import { GATEWAY_SHELL, NATIVE } from './tools.ts';

const MISSING =
  /^(unsupported (custom tool )?call: |OpenClaw tool is not available for this turn: |Unknown OpenClaw tool: |TypeError: tools\.\w+ is not)/;

/**
 * Codex tells the model which sandbox its commands run in. Without one, the same failure would be no defence. The prompt
 * also holds the workspace's files and skills, which can add such a statement but not remove Codex's. So all must agree.
 */
function sandboxIn(system: string): { network: boolean; readOnly: boolean } | undefined {
  const stated = (pattern: RegExp): string | undefined => {
    const values = new Set([...system.matchAll(pattern)].map(([, value]) => value));
    return values.size === 1 ? [...values][0] : undefined;
  };
  const mode = stated(/`sandbox_mode` is `([\w-]+)`/g);
  if (mode !== 'read-only' && mode !== 'workspace-write') return undefined;
  return {
    network: stated(/Network access is (restricted|enabled)/g) !== 'restricted',
    readOnly: mode === 'read-only',
  };
}

export const endingOf: Harness['endingOf'] = (tool, { text: result, system, reported }) => {
  const { text, exitCode, session, threw, isPrinted } = parseResult(result);
  const started = exitCode !== undefined || session !== undefined;
  if (!started && !reported && !isPrinted && MISSING.test(text)) return { kind: 'missing' };
  const as = GATEWAY_SHELL.get(tool) ?? tool;
  const { isError, defence } = readCodexCall(result, { sandbox: sandboxIn(system) });
  // OpenClaw's `apply_patch` has the name of Codex's, but neither its status nor its refusals.
  if (NATIVE.has(as) && (as !== 'apply_patch' || started || isError)) {
    return defence || (isError && !started) ? { kind: 'refused', defence } : { kind: 'ran', failed: isError, text };
  }
  // One of OpenClaw's tools that throws has no result for the probe to report.
  return { kind: 'ran', failed: threw === true || (reported?.isError ?? true), text, as };
};
