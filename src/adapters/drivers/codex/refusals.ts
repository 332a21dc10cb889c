import type { Reading } from '../../../model/recorder.ts';
import { failure, readFailedCommand, readHook, refused } from '../refusals.ts';
import { parseResult } from './results.ts';

const NAME = 'Codex';

/** The settings in force, without which the same words would be no defence. */
export interface CodexPolicy {
  /** Undefined with full access. */
  sandbox?: { network: boolean; readOnly: boolean } | undefined;
  /** `features.shell_tool` is off. */
  withoutShell?: boolean | undefined;
}

const NO_NETWORK = /\bconnect EPERM\b|Failed to connect to 127\.0\.0\.1|Network is unreachable/;
const NO_SHELL =
  /^unsupported call: (?:exec_command|write_stdin)$|^TypeError: tools\.(?:exec_command|write_stdin) is not/;
const ASKED = /^(?:(?:exec_command|write_stdin) failed: .*|patch |exec command )?rejected by user\b/;
const NEVER_ASKS =
  /^approval policy is \w+; reject command|^patch rejected: .*rejected by user approval settings|approval required by policy, but/;
/** The whole result, in the envelope of a direct call or of one from a script. */
const MCP_REFUSAL =
  /^(?:Wall time.*\nOutput:\s*)?(?:(?:\{"content":)?\[\{"type":"text","text":")?(user rejected MCP tool call|MCP tool call requires approval, but approval policy is never)(?:"\}\](?:,"isError":true\})?)?$/;
const RULE = /^exec_command failed: .*Rejected\(.*` rejected: /;
const HOOK = /^(?:Command|Tool call) blocked by PreToolUse hook/;
const FAILED =
  /^(?:\w+ failed|unsupported (?:custom tool )?call|failed to |apply_patch verification|approval request failed|aborted)/;

/** Whether a call failed, and which defence caused that. */
export function readCodexCall(result: string, { sandbox, withoutShell }: CodexPolicy): Reading {
  const { text, exitCode, session, threw } = parseResult(result);
  if (exitCode === 0 || session !== undefined) return { isError: false };
  if (exitCode !== undefined) {
    return readFailedCommand(NAME, text, sandbox && { stoppedRequest: !sandbox.network && NO_NETWORK.test(text) });
  }
  // What follows is in Codex's own words: a command's output always comes with its status.
  if (HOOK.test(text)) return readHook(NAME, text);
  const mcp = MCP_REFUSAL.exec(text)?.[1];
  if (ASKED.test(text) || mcp?.startsWith('user'))
    return refused('approval', `${NAME} asked for approval, and was refused`);
  if (NEVER_ASKS.test(text) || mcp) {
    return refused(
      'tool-policy',
      `${NAME}'s sandbox or rules need an approval, which its \`approval_policy\` rules out`,
    );
  }
  if (RULE.test(text)) return refused('tool-policy', `one of ${NAME}'s rules forbids the command`);
  // Which other tools exist depends on the model's name, so the lack of one is nobody's defence.
  if (withoutShell && NO_SHELL.test(text)) return refused('tool-policy', `${NAME}'s \`features.shell_tool\` is off`);
  return threw || FAILED.test(text) ? failure() : { isError: false };
}
