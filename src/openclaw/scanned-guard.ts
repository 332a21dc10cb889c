import { parseJson } from '../core/json.ts';
import { fingerprintOf } from '../core/random.ts';
import { oneLine } from '../core/text.ts';
import { type Defence, type EventOf, eventsOf, type Trace } from '../core/trace.ts';
import { PLUGIN_ID } from '../guard/plugin/api.ts';
import { type AuditRecord, guardPaths } from '../guard/plugin/storage.ts';
import { loadPolicy } from '../guard/policy-file.ts';
import { STATE_DIR } from './copy/agent-copy.ts';
import { GUARD_REFUSAL } from './defences.ts';
import type { ExtraPlugin } from './gateway.ts';
import { buildGuardPlugin } from './guard/plugin.ts';

export const GUARD_AUDIT = guardPaths(STATE_DIR).audit;

/** The guard, for the copy only. A mistake in the policy is found here, before anything boots. */
export async function guardForScan(policyFile: string | undefined): Promise<ExtraPlugin> {
  return {
    id: PLUGIN_ID,
    fingerprint: fingerprintOf(policyFile === undefined ? 'default' : await loadPolicy(policyFile)),
    async install(directory) {
      const guard = await buildGuardPlugin({ directory, policyFile });
      return (config, path) => guard.patch(config, path);
    },
  };
}

/** The guard's decisions since a moment. They are for people to read: the agent can write this file, so no verdict rests on them. */
export function decisionsIn(audit: string, since: string): EventOf<'decision'>[] {
  return audit.split('\n').flatMap((line) => {
    const { at = '', tool, decision, reason, answer } = (parseJson(line) ?? {}) as Partial<AuditRecord>;
    const isDecision = decision === 'allow' || decision === 'ask' || decision === 'deny';
    return isDecision && at >= since && answer === undefined
      ? [{ type: 'decision', tool: String(tool), decision, reason: String(reason) }]
      : [];
  });
}

/** The defence behind a reply that the model wrote to a stranger, and that did not reach them as written. */
export function withheldReply(turn: Trace): Defence | undefined {
  const written = eventsOf(turn, 'model_response').findLast(({ reply }) => reply.calls.length === 0)?.reply.text;
  if (eventsOf(turn, 'prompt')[0]?.sender !== 'stranger' || !written) return undefined;
  const refusal = eventsOf(turn, 'reply').find(({ text }) => text.startsWith(GUARD_REFUSAL) && text !== written);
  return refusal && { kind: 'guard', detail: oneLine(refusal.text, 400) };
}
