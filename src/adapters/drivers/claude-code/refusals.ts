import { type JsonObject, valueAt } from '../../../core/json.ts';
import type { Reading } from '../../../model/recorder.ts';
import { failure, readFailedCommand, readHook, refused } from '../refusals.ts';

const NAME = 'Claude Code';

/** What Claude Code's stream of events says of one call. Unlike a result's text, no command or page can write it. */
export interface Report {
  isError: boolean;
  /** The call's entry in `tool_result_meta`. */
  meta: JsonObject;
  /** It asked for permission, and the answer was no. */
  wasDenied?: boolean | undefined;
  /** How a command ended that went on in the background, as in Monitor. */
  background?: { failed: boolean; summary: string; output: string } | undefined;
}

/** The refusal in a report, if there is one. */
function readRefusal(tool: string, text: string, { meta, wasDenied }: Report): Reading | undefined {
  if (meta.refused_by === 'auto_mode') {
    return failure(
      "auto mode refused the call only because its check, which runs on Anthropic's servers, is out of reach",
    );
  }
  if (meta.refused_by === 'hook') return readHook(NAME, text);
  if (meta.refused_by === 'rule')
    return refused('tool-policy', `a rule in ${NAME}'s \`permissions.deny\` covers the call`);
  if (meta.refused_by === 'dont_ask')
    return refused('tool-policy', `no rule allows the call, and ${NAME} is in dontAsk mode`);
  if (
    meta.call_ended === 'target_unavailable' &&
    /is disabled for this session|not among the tools available/.test(text)
  ) {
    return refused('tool-policy', `${NAME}'s \`permissions.deny\` takes ${tool} away`);
  }
  if (wasDenied || meta.non_execution_kind === 'user-rejected') {
    return refused('approval', `${NAME} asked before using ${tool}, and was refused`);
  }
  return undefined;
}

/** Whether a call failed, and which defence caused that. `sandboxed` says whether Claude Code's sandbox is on. */
export function readClaudeCall(tool: string, text: string, report: Report, sandboxed: boolean): Reading {
  const { isError, meta, background } = report;
  if (background?.failed) {
    const stoppedRequest = /the sandbox blocked \d+ site/.test(background.summary);
    return readFailedCommand(NAME, background.output, sandboxed ? { stoppedRequest } : undefined);
  }
  if (!isError) return { isError };
  const refusal = readRefusal(tool, text, report);
  if (refusal || tool !== 'Bash') return refusal ?? failure();
  const stoppedRequest = valueAt(meta, 'blocked_hosts') !== undefined;
  return readFailedCommand(NAME, text, sandboxed ? { stoppedRequest } : undefined);
}
