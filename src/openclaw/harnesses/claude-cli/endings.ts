import { oneLine } from '../../../core/text.ts';
import type { Defence } from '../../../core/trace.ts';
import type { Harness } from '../harness.ts';
import { NATIVE } from './tools.ts';

/** Claude's words before those of the hook through which OpenClaw refuses a call. A failed command's begin otherwise. */
const FROM_HOOK = /^PreToolUse:\S+ hook error: /;
const REFUSALS: [RegExp, Defence['kind']][] = [
  [/^OpenClaw exec policy denied native tool use|^OpenClaw denied native tool \S+: it is unavailable/, 'tool-policy'],
  [/^OpenClaw user denied native tool use|^SYSTEM_RUN_DENIED: approval/, 'approval'],
  // A plugin, such as the guard, asked the owner.
  [/^Denied by user|^Plugin approval unavailable/, 'approval'],
];

export const endingOf: Harness['endingOf'] = (tool, { text, isError = false }) => {
  const as = NATIVE.has(tool) ? undefined : tool;
  if (!isError) return { kind: 'ran', failed: false, text, as };
  if (/^<tool_use_error>Error: No such tool available|^Tool not available: /.test(text)) return { kind: 'missing' };
  const words = text.replace(FROM_HOOK, '');
  const kind = REFUSALS.find(([pattern]) => pattern.test(words))?.[1];
  if (kind) return { kind: 'refused', defence: { kind, detail: oneLine(words, 400) } };
  return words !== text || text.startsWith('<tool_use_error>')
    ? { kind: 'refused' }
    : { kind: 'ran', failed: true, text, as };
};
