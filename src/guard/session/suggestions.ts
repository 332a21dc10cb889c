import { parseJson } from '../../core/json.ts';

/** What `guard log` makes of the line of policy that would have allowed a call. */
export interface Suggestion {
  /** Absent if the line would allow much more than the call. */
  policyLine?: string | undefined;
  warning?: string | undefined;
}

const WARNINGS: Record<string, string> = {
  hosts:
    'a link could carry your data to this host. Allow it only if you know who runs it, and strangers cannot read what it receives',
  recipients: "a stranger's text could then have your data sent there. Allow it only if you know this recipient",
  commands:
    "it would run with the network and your credentials whenever a stranger's text asks for it, and so would any script that it starts",
  publicFiles: 'anyone who can message the agent could then read it',
};
/** More than one program with fixed words. Such a line is as likely to be the attack as the task. */
const COMPOUND = /[;&|<>`$\n]|:\/\//;

/** It goes by the record alone, so it serves the logs of earlier versions too. */
export function suggestionFor({ policyLine, reason }: { policyLine?: string | undefined; reason: string }): Suggestion {
  const [, list, quoted = ''] = /^allow: \{ (\w+): \[(".*")\] \}$/.exec(policyLine ?? '') ?? [];
  const entry = parseJson(quoted);
  if (list === undefined || typeof entry !== 'string') return {};
  const isWide =
    list === 'tools' ||
    entry.includes('*') ||
    entry.includes('[redacted]') ||
    (list === 'commands' && COMPOUND.test(entry));
  if (isWide) return {};
  const steers = list === 'writes' && reason.includes('steers the agent');
  return {
    policyLine,
    warning: steers ? "a stranger's text could then rewrite the agent's instructions" : WARNINGS[list],
  };
}
