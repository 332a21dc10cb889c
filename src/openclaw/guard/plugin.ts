import { join } from 'node:path';
import type { JsonObject } from '../../core/json.ts';
import { PLUGIN_ID, type PluginSettings } from '../../guard/hosts/openclaw/api.ts';
import { DEFAULT_POLICY, type Policy } from '../../guard/grants/policy.ts';
import type { SkillPin } from '../../guard/session/skill-pins.ts';
import { bundlePlugin } from '../bundle.ts';
import { enablingPatch } from './config-edit.ts';

export interface GuardPlugin {
  id: string;
  /** The merge patch that enables the plugin in `config`, for a gateway that sees its directory at `path`. */
  patch(config: JsonObject, path: string): JsonObject;
}

/**
 * Writes the guard into `directory` as a plugin that needs nothing outside it, with the policy and the skills'
 * pins compiled in.
 * Without `approvals`, each `ask` is refused at once.
 */
export async function buildGuardPlugin(options: {
  directory: string;
  policy?: Policy | undefined;
  approvals?: boolean | undefined;
  skills?: SkillPin[] | undefined;
}): Promise<GuardPlugin> {
  const { directory, policy = DEFAULT_POLICY, approvals = false, skills } = options;
  const settings: PluginSettings = { policy, approvals, skills };
  await bundlePlugin(directory, {
    module: join(import.meta.dirname, '../../guard/hosts/openclaw/register'),
    settings,
    manifest: {
      id: PLUGIN_ID,
      name: 'Clawproof guard',
      description: 'Marks untrusted text, and gates tool calls by where their arguments came from.',
      configSchema: { type: 'object', additionalProperties: false },
      activation: { onStartup: true },
      contracts: { agentToolResultMiddleware: ['openclaw', 'codex'] },
    },
  });
  return { id: PLUGIN_ID, patch: enablingPatch };
}
