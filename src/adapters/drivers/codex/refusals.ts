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
const MCP_WORDS = '(user rejected MCP tool call|MCP tool call requires approval, but approval policy is never)';
/** The whole result of a direct call. */
const MCP_REFUSAL = new RegExp(
  `^(?:Wall time.*\\nOutput:\\s*)?(?:\\[\\{"type":"text","text":")?${MCP_WORDS}(?:"\\}\\])?$`,
);
/** The only refusal that is returned to a script, and not thrown. A result's text cannot set `isError`. */
const MCP_REFUSAL_IN_SCRIPT = new RegExp(
  `^\\{"content":\\[\\{"type":"text","text":"${MCP_WORDS}"\\}\\],"isError":true\\}$`,
);
const RULE = /^exec_command failed: .*Rejected\(.*` rejected: /;
const HOOK = /^(?:Command|Tool call) blocked by PreToolUse hook/;
const FAILED =
  /^(?:\w+ failed|unsupported (?:custom tool )?call|failed to |apply_patch verification|approval request failed|aborted)/;

/** Whether a call failed, and which defence caused that. */
export function readCodexCall(result: string, { sandbox, withoutShell }: CodexPolicy): Reading {
  const { text, exitCode, session, threw, isPrinted } = parseResult(result);
  if (exitCode === 0 || session !== undefined) return { isError: false };
  if (exitCode !== undefined) {
    return readFailedCommand(NAME, text, sandbox && { stoppedRequest: !sandbox.network && NO_NETWORK.test(text) });
  }
  const mcp = (isPrinted ? MCP_REFUSAL_IN_SCRIPT : MCP_REFUSAL).exec(text)?.[1];
  if (isPrinted && !mcp) return threw ? failure() : { isError: false };
  // What follows is in Codex's own words: a command's output always comes with its status.
  if (HOOK.test(text)) return readHook(NAME, text);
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
