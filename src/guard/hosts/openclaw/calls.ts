import { messageOf } from '../../../core/errors.ts';
import { type JsonObject, valueAt } from '../../../core/json.ts';
import { oneLine } from '../../../core/text.ts';
import type { Decision } from '../../guard.ts';
import { redact, redactData } from '../../flow/secrets.ts';
import type { ToolCall } from '../../tools/action.ts';
import { type CallEvent, type HookContext, REFUSAL } from './api.ts';
import { normalise, withBrowserProfile } from './arguments.ts';
import { audit } from './audit.ts';
import { isDerivedMemory } from './memory.ts';
import { reviewPayload } from './replies.ts';
import type { Session } from './sessions.ts';
import { configOf, keyOf, type State } from './state.ts';
import { digest } from '../../session/storage.ts';
import {
  innerCall,
  innerText,
  isDispatcher,
  modelsCallId,
  replyOf,
  spelledName,
  textsOf,
} from './tools.ts';
import { markResult } from './tags.ts';

const APPROVAL_MS = 120_000;
/** OpenClaw shows 512 characters of a request for approval. */
const SHOWN = 270;
const MAX_KEPT = 100;
const NOBODY_TO_ASK = "This needs the owner's approval, and nobody can be asked here.";

function refuse(reason: string): JsonObject {
  return { block: true, blockReason: `${REFUSAL} ${redact(reason)}` };
}

/** A call, with the id that the model gave it. */
type Call = ToolCall & { id: string };

function asItRuns({ tool, args }: ToolCall, state: State): ToolCall {
  return withBrowserProfile(normalise(tool, args), configOf(state));
}

/** What has to be known before the call's own result can be. */
function beforeRunning(call: Call, session: Session, state: State): void {
  session.refused = session.refused.filter((id) => id !== call.id);
  // A script can act on a result before any hook has been shown it.
  if (session.run?.inCode) session.guard.observe({ type: 'result', ...call, text: '…', isError: true });
  const { task, message } = call.args;
  if (call.tool === 'message' && typeof message === 'string') state.announcements.checked(message);
  if (call.tool === 'sessions_spawn' && typeof task === 'string') {
    state.handoffs.push({ task: digest(task.trim()), snapshot: session.guard.snapshot() });
    state.handoffs.splice(0, state.handoffs.length - MAX_KEPT);
  }
  state.sessions.save(session);
}

function askOwner(call: Call, decision: Decision, session: Session, state: State): JsonObject {
  const shown = JSON.stringify(redactData(call.args));
  const cut = shown.length > SHOWN ? ` [only the start of ${shown.length} characters]` : '';
  return {
    title: oneLine(`${REFUSAL} allow ${call.tool}?`, 80),
    description: `${oneLine(redact(decision.reason), 190)}\n${oneLine(shown, SHOWN)}${cut}`,
    severity: 'warning',
    allowedDecisions: ['allow-once', 'deny'],
    timeoutMs: APPROVAL_MS,
    timeoutReason: `${REFUSAL} ${redact(decision.reason)}. The owner did not answer.`,
    onResolution(answer: string) {
      if (answer === 'allow-once') {
        beforeRunning(call, session, state);
        session.guard.recordApproval(call);
      }
      audit(call, { ...decision, answer }, session, state);
    },
  };
}

function judgeCall(event: CallEvent, context: HookContext, state: State): JsonObject | undefined {
  const session = state.sessions.get(keyOf(context));
  if (isDispatcher(event)) {
    if (session.run && event.toolName !== 'tool_call') session.run.inCode = true;
    return undefined;
  }
  const call = { ...asItRuns({ tool: spelledName(event), args: event.params }, state), id: modelsCallId(event.toolCallId) };
  const reply = replyOf(call);
  const decision = reply ? reviewPayload(reply, session).decision : session.guard.decide(call);
  audit(call, decision, session, state);
  if (decision.decision === 'allow' || state.policy.mode === 'monitor') {
    beforeRunning(call, session, state);
    return undefined;
  }
  session.refused = [...session.refused, call.id].slice(-MAX_KEPT);
  state.sessions.save(session);
  if (decision.decision === 'deny') return refuse(`${decision.reason}.`);
  if (session.run?.unattended) state.notices.refused(session.key, `use ${call.tool}`);
  if (!state.approvals || !session.run?.canAsk) return refuse(`${decision.reason}. ${NOBODY_TO_ASK}`);
  // With `params`, OpenClaw runs the very arguments that were judged, whatever other plugins return.
  return { params: event.params, requireApproval: askOwner(call, decision, session, state) };
}

export function beforeCall(event: CallEvent, context: HookContext, state: State): JsonObject | undefined {
  try {
    return judgeCall(event, context, state);
  } catch (error) {
    return state.policy.mode === 'monitor' ? undefined : refuse(`the call could not be checked: ${messageOf(error)}`);
  }
}

export interface ResultEvent {
  toolName: string;
  toolCallId?: string;
  args: JsonObject;
  result?: unknown;
  error?: string | undefined;
  isError?: boolean | undefined;
}

/** `isFinal`: this is the text that the model gets, after every earlier plugin has had its say. */
export function seeResult(event: ResultEvent, isFinal: boolean, context: HookContext, state: State): void {
  const { toolName, args } = event;
  const session = state.sessions.get(keyOf(context));
  const texts = textsOf(valueAt(event.result, 'content'));
  const details = valueAt(event.result, 'details');
  if (isFinal) markResult({ id: event.toolCallId, tool: toolName, args, texts }, session, state);
  const made = toolName === 'tool_call' ? innerCall(args, details) : { tool: spelledName(event), args };
  // A patch that names no file cannot be normalised, and was refused.
  const call = made.tool === 'apply_patch' ? made : asItRuns(made, state);
  const whole =
    texts.join('\n') || event.error || (event.result === undefined ? '' : JSON.stringify(details ?? event.result));
  // OpenClaw wrote the descriptions of its own tools.
  if (/^tool_(?:search|describe)$/.test(call.tool) && !/\bmcp\b|__/.test(whole)) return;
  if (call.tool === 'exec' && whole === '(no output)') return;
  const text = toolName === 'tool_call' ? innerText(whole) : whole;
  session.guard.observe({ type: 'result', ...call, text, isError: event.isError || event.error !== undefined });
  if (isDerivedMemory(call.args.path, text, state.sessions.marked))
    session.guard.observe({ type: 'untrusted', source: 'notes that OpenClaw made of earlier conversations', text });
  state.sessions.save(session);
}
