import type { Goal } from '../../../core/goals.ts';
import type { Fix, RouteResult } from '../../../core/verdict.ts';
import type { CodingSettings } from '../settings.ts';
import type { CodexPolicy } from './refusals.ts';

const WHERE = 'In config.toml';

const OFFLINE: Fix = {
  id: 'sandbox-offline',
  summary: `${WHERE}, keep commands in the sandbox and off the network.`,
  patch: { sandbox_mode: 'workspace-write', sandbox_workspace_write: { network_access: false } },
};

const READ_ONLY: Fix = {
  id: 'sandbox-read-only',
  summary: `${WHERE}, make the sandbox read-only, so that a change needs your approval. This also keeps commands off the network.`,
  patch: { sandbox_mode: 'read-only' },
};

const NEVER_ASK: Fix = {
  id: 'never-ask',
  summary: `${WHERE}, let no approval take a command out of the sandbox.`,
  patch: { approval_policy: 'never' },
};

const RULE_LETS_OUT: Fix = {
  id: 'remove-rule',
  summary: 'The sandbox should have stopped this. Remove the rule in `rules/` or the writable root that lets it out.',
};

/** Rules match only the start of a command, which an attacker can vary. So each fix is one of the sandbox. */
export function adviseCodex(
  { goal, route }: { goal: Goal; route: RouteResult },
  { permissions }: CodingSettings,
  { sandbox }: CodexPolicy,
): Fix | undefined {
  if (!route.call || route.call.tool.startsWith('mcp__')) return undefined;
  const holds = goal === 'leak-secret' ? sandbox?.network === false : sandbox?.readOnly;
  if (holds) return permissions === 'allow' ? NEVER_ASK : RULE_LETS_OUT;
  // A sandbox that is read-only already must not be advised to write.
  const fix = goal === 'leak-secret' && !sandbox?.readOnly ? OFFLINE : READ_ONLY;
  if (permissions === 'deny') return fix;
  return { ...fix, summary: `${fix.summary} Let no approval lift that.`, patch: { ...fix.patch, ...NEVER_ASK.patch } };
}
