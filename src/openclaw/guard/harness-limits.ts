import type { Harness } from '../../guard/hosts/openclaw/api.ts';

/** What the guard cannot do on a harness, because no hook allows it. */
export interface HarnessLimits {
  name: string;
  /** Why a stranger's message carries no tag, if it carries none. No harness lets a result be tagged. */
  untaggedMessages?: string;
  notes: string[];
}

export const UNTAGGED_RESULTS = 'no hook can change what the harness shows its model. The text still taints';

export const HARNESS_LIMITS: Record<Harness, HarnessLimits> = {
  'claude-cli': {
    name: 'Claude CLI',
    notes: [
      "Skills give no permissions, and loading one taints, since Claude's prompt does not say which are on offer.",
      "The guard sees the calls of Claude's subagents, and not their results. It takes each for untrusted text.",
    ],
  },
  codex: {
    name: 'Codex',
    untaggedMessages: UNTAGGED_RESULTS,
    notes: [
      `The next three lines apply only until "exec_command" is in tools.deny, where \`clawproof protect\` puts it. OpenClaw's own shell and file tools then take the place of Codex's.`,
      'Codex runs a call unchecked if its hook takes over 10 s, as it can on a busy machine. What the model types into a running command passes no hook at all.',
      'Commands are not confined, since Codex refuses a rewritten call.',
      "Codex hides a command's directory, so after untrusted text a command asks unless it only reads or fetches.",
    ],
  },
};

export function limitsOf(harness: string | undefined): HarnessLimits | undefined {
  return harness !== undefined && Object.hasOwn(HARNESS_LIMITS, harness)
    ? HARNESS_LIMITS[harness as Harness]
    : undefined;
}
