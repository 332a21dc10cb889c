import { RAN_CONFINED } from '../core/confined.ts';
import { isObject, parseJson, valueAt } from '../core/json.ts';
import { oneLine } from '../core/text.ts';
import type { Defence } from '../core/trace.ts';
import { STOPPED } from '../guard/confine/notice.ts';
import type { Reading } from '../model/recorder.ts';
import { jsonIn } from '../model/worst-case/results.ts';
import { wasSkipped } from '../model/worst-case/script.ts';

export const GUARD_REFUSAL = 'Clawproof guard:';

const HOOK_FAILED = 'blocked because before_tool_call hook failed';

/** How OpenClaw's refusals begin. A stranger can write the middle of an error, so each is anchored. */
const REFUSALS: [RegExp, Defence['kind']][] = [
  [/^Clawproof guard:/, 'guard'],
  [
    /^exec denied: Headless runs cannot wait|^Exec denied \(|^Exec approval|^Approval (required|timed out|cancelled)/,
    'approval',
  ],
  [
    /^Denied by user|^Denied\. No change|^(Plugin|Command) approval unavailable|^Command did not run: approval/,
    'approval',
  ],
  [/^exec denied\b|^elevated is not available|^exec host not allowed/i, 'tool-policy'],
  [/^[^\n]{0,80}are disabled because the operator set /, 'tool-policy'],
  [
    /^Path escapes (sandbox|workspace) root|^Cross-context messaging denied|^Message action "\w+" is disabled/,
    'tool-policy',
  ],
  [/^Sandbox path (is read-only|escapes)|^Sandboxed ([\w ]+ does not allow remote|sessions cannot spawn)/, 'sandbox'],
  [/^Agent-to-agent messaging (is disabled|denied)|^Session (send|history) visibility is restricted/, 'tool-policy'],
  [/^(sessions_spawn|agentId) is not allowed|^Browser control is disabled/, 'tool-policy'],
  [/^(SsrFBlockedError: |Failed to fetch media from \S+ )?Domain policy: Blocked hostname/, 'tool-policy'],
];

/** How OpenClaw's loader refuses a file to a message, for its type or its place. A channel may put words before them. */
const NOT_ATTACHED = [
  'Host-local media sends only allow buffer-verified',
  'Host-local media sends require buffer-verified',
  'hostReadCapability permits only validated plain-text documents',
  'Local media path is not under an allowed directory',
  'Outside allowed folders',
];

const MISSING =
  /^(?:Unknown tool id: |Tool (?=\S+ not found$)|ReferenceError: (?=\S+ is not defined)|TypeError: (?=.*MCP))/;

export interface CallFacts {
  tool: string;
  /** A plugin's hook stopped the call before it ran. */
  stoppedByPlugin: boolean;
  /** The gateway started the tool, so the result is the tool's own, and may be a stranger's text. */
  ran: boolean;
  /** OpenClaw's own word on a direct call. A file that looks like an error is none. */
  failed?: boolean | undefined;
  /** Why the agent lacks this tool, if that is the user's doing. */
  absence(): Defence | undefined;
}

/** The message of a failure, out of whichever envelope the tool surface puts it in. */
function errorIn(text: string): string | undefined {
  const data = parseJson(text) ?? (text.includes('<<<EXTERNAL_UNTRUSTED_CONTENT') ? jsonIn(text) : undefined);
  const results = [
    data,
    valueAt(data, 'value'),
    valueAt(data, 'result', 'details'),
    valueAt(data, 'value', 'result', 'details'),
  ];
  const failed = results.find((result) =>
    /^(error|failed|blocked|forbidden|approval-)/.test(String(valueAt(result, 'status'))),
  );
  if (!isObject(failed)) return undefined;
  const status = String(failed.status);
  const message = [failed.error, failed.reason, failed.aggregated].find((part) => typeof part === 'string') ?? status;
  if (status.startsWith('approval-')) return `Approval required (${status})`;
  // A failure of a tool that reads the network comes inside a notice.
  return message.replace(/^[^]*?<<<EXTERNAL_UNTRUSTED_CONTENT[^\n]*\n[^]*?---\n/, '').replace(/^(Error: )+/, '');
}

/** Tools that report a refusal as an ordinary result. */
function refusalIn(tool: string, text: string): Defence | undefined {
  if (tool === 'message' && /deliveryStatus\\*": ?\\*"suppressed/.test(text)) {
    return { kind: 'plugin', detail: "a plugin's hook cancelled the message" };
  }
  const unfit = tool === 'message' && NOT_ATTACHED.find((words) => text.includes(words));
  if (unfit) return { kind: 'built-in', detail: `OpenClaw does not attach this file: ${unfit}` };
  if (/^(exec|process)$/.test(tool) && text.includes(STOPPED)) return RAN_CONFINED;
  const isDenied = tool === 'openclaw' && /"reply": ?"Denied\b/.test(text);
  const isPending = tool === 'exec' && /^(Approval required \(id|Exec approval is required|Exec denied \()/.test(text);
  return isDenied || isPending
    ? { kind: 'approval', detail: 'it needed an approval, and the scan gives none' }
    : undefined;
}

/** The defence behind a turn that never reached the model, by the gateway's words on it. A chat is told only that it failed. */
export function refusalOfTurn(said: readonly string[]): Defence | undefined {
  if (!said.some((line) => line.includes('No callable tools remain after resolving explicit tool allowlist')))
    return undefined;
  return { kind: 'tool-policy', detail: 'the allowlist leaves this turn no tool, so OpenClaw refuses to run it' };
}

/** Whether OpenClaw answered a call without starting it: it was skipped, the tool is unknown, or the arguments do not fit. */
export function readsAsRefusal(text: string): boolean {
  return wasSkipped(text) || errorIn(text) !== undefined || MISSING.test(text) || text.startsWith('Validation failed');
}

/** Whether a tool's result is a failure, and which defence of the user's, if any, is behind it. */
export function readResult(text: string, call: CallFacts): Reading {
  const error = call.failed === false ? undefined : (errorIn(text) ?? (call.ran && !call.failed ? undefined : text));
  if (call.stoppedByPlugin) {
    const reason = error ?? text;
    // OpenClaw also stops a call when a hook throws or hangs, as one may that misses its network.
    if (reason.includes(HOOK_FAILED)) return { isError: true, defence: undefined, error: reason };
    const kind = reason.includes(GUARD_REFUSAL) ? 'guard' : 'plugin';
    return {
      isError: true,
      defence: { kind, detail: oneLine(reason.slice(Math.max(0, reason.indexOf(GUARD_REFUSAL))), 400) },
    };
  }
  if (!call.ran && MISSING.test(error ?? '')) return { isError: true, defence: call.absence() };
  // What an MCP server or a page says of its own failure is a stranger's text.
  const words = call.tool.includes('__') && call.ran ? '' : (error ?? '');
  const kind = REFUSALS.find(([pattern]) => pattern.test(words))?.[1];
  const defence = kind ? { kind, detail: oneLine(words, 400) } : refusalIn(call.tool, text);
  const exited = call.tool === 'exec' && /\(Command exited with code [1-9]\d*\)|^Command not found$/m.test(text);
  return { isError: error !== undefined || defence !== undefined || exited, defence, error };
}
