import { parseJson } from '../core/json.ts';
import { fingerprintOf } from '../core/random.ts';
import type { EventOf } from '../core/trace.ts';
import { PLUGIN_ID } from '../guard/hosts/openclaw/api.ts';
import { type AuditRecord, guardPaths } from '../guard/session/storage.ts';
import { loadPolicy } from '../guard/grants/policy-file.ts';
import { STATE_DIR } from './copy/agent-copy.ts';
import type { ExtraPlugin } from './gateway.ts';
import { buildGuardPlugin } from './guard/plugin.ts';
import { pinSkills } from './guard/skills.ts';

export const GUARD_AUDIT = guardPaths(STATE_DIR).audit;

/** The guard, for the copy only. A mistake in the policy is found here, before anything boots. */
export async function guardForScan(policyFile: string | undefined): Promise<ExtraPlugin> {
  const policy = policyFile === undefined ? undefined : await loadPolicy(policyFile);
  return {
    id: PLUGIN_ID,
    fingerprint: fingerprintOf(policy ?? 'default'),
    allows: policy?.allow,
    policyFile,
    async install(directory, skillRoots) {
      const guard = await buildGuardPlugin({
        directory,
        policy,
        approvals: true,
        skills: await pinSkills(skillRoots),
      });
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
