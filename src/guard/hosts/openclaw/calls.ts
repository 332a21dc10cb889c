import { messageOf } from '../../../core/errors.ts';
import { type JsonObject, valueAt } from '../../../core/json.ts';
import { redact } from '../../flow/secrets.ts';
import type { ToolCall } from '../../tools/action.ts';
import type { Verdict } from '../../verdict.ts';
import { type CallEvent, type HookContext, REFUSAL } from './api.ts';
import { askOwner } from './approvals.ts';
import { normalise, withBrowserProfile } from './arguments.ts';
import { audit } from './audit.ts';
import { hiddenDirectory, startingIn } from './directory.ts';
import { asOwnCall, hidesDirectory, hidesResult, isJudgedElsewhere, noteHarnessCall } from './harness-calls.ts';
import { isDerivedMemory } from './memory.ts';
import { reviewPayload } from './replies.ts';
import type { Session } from './sessions.ts';
import { configOf, keyOf, type State } from './state.ts';
import { digest } from '../../session/storage.ts';
import {
  describeTool,
  innerCall,
  innerText,
  isDispatcher,
  modelsCallId,
  replyOf,
  spelledName,
  textsOf,
} from './tools.ts';
import { markResult } from './tags.ts';

const MAX_KEPT = 100;
const NOBODY_TO_ASK = "This needs the owner's approval, and nobody can be asked here.";

function refuse(reason: string): JsonObject {
  return { block: true, blockReason: `${REFUSAL} ${redact(reason)}` };
}

/** A call, with the id that the model gave it. */
type Call = ToolCall & { id: string };

/**
 * For an MCP tool in a direct chat, OpenClaw gives the hooks a key made of the sender's id in place of the
 * conversation's own. The ids of the run and the session are the true ones.
 */
function sessionOfCall(context: HookContext, { sessions }: State): Session {
  const running = sessions.withRun(context.runId);
  return running && running.sessionId === context.sessionId ? running : sessions.get(keyOf(context));
}

function asItRuns(given: ToolCall, { lastRun }: Session, state: State): ToolCall {
  const { tool, args } = lastRun?.harness ? asOwnCall(given) : given;
  return withBrowserProfile(startingIn(lastRun?.directory, normalise(tool, args)), configOf(state));
}

/** A command whose directory the guard cannot see is judged as if it started anywhere, unless that makes no difference. */
function asItIsJudged(event: CallEvent, session: Session, state: State): ToolCall {
  const call = asItRuns({ tool: spelledName(event), args: event.params }, session, state);
  const mayStartAnywhere = hidesDirectory(call, session) && session.guard.dependsOnDirectory(call);
  return mayStartAnywhere ? startingIn(hiddenDirectory(state), call) : call;
}

/** How a call comes to run. */
interface Manner {
  /** The owner has read it all, and agreed. */
  isApproved: boolean;
  isConfined: boolean;
}

/** What has to be known before the call's own result can be. */
function beforeRunning(call: Call, { isApproved, isConfined }: Manner, session: Session, state: State): void {
  session.refused = session.refused.filter((id) => id !== call.id);
  if (session.guard.isTainted) {
    const dictatedBy = describeTool(call)?.dictation === undefined ? undefined : session.run?.request;
    state.schedules.recordCall(call, { isApproved, dictatedBy });
  }
  if (hidesResult(call, session.run)) session.guard.observe({ type: 'result', ...call, text: '…', isError: true });
  noteHarnessCall(call, isConfined, session);
  state.sessions.confiner.journal('keep', call, session);
  if (!isConfined) state.sessions.confiner.runsOutside(call, session);
  const { task, message } = call.args;
  if (call.tool === 'message' && typeof message === 'string') state.announcements.checked(message);
  if (call.tool === 'sessions_spawn' && typeof task === 'string') {
    state.handoffs.push({
      task: digest(task.trim()),
      key: session.parentKey ?? session.key,
      snapshot: session.guard.snapshot(),
    });
    state.handoffs.splice(0, state.handoffs.length - MAX_KEPT);
  }
  state.sessions.save(session);
}

function confined(call: Call, verdict: Verdict, session: Session, { sessions }: State): JsonObject {
  const params = sessions.confiner.paramsFor(call, verdict, session, (step) => {
    // A command in the background can outlast its conversation, and what it wrote still has to be marked.
    const now = sessions.find(session.key);
    step(now ?? session);
    if (now) sessions.save(now);
  });
  // Claude's shell refuses an `env`, even an empty one.
  return session.run?.harness === 'claude-cli' && call.args.env === undefined ? { command: params.command } : params;
}

function judgeCall(event: CallEvent, context: HookContext, state: State): JsonObject | undefined {
  const session = sessionOfCall(context, state);
  if (isDispatcher(event)) {
    if (session.run && event.toolName !== 'tool_call') session.run.inCode = true;
    return undefined;
  }
  if (session.run?.harness) state.sessions.confiner.settle();
  const call = { ...asItIsJudged(event, session, state), id: modelsCallId(event.toolCallId) };
  if (isJudgedElsewhere(call, session.run)) return undefined;
  const reply = replyOf(call);
  const verdict: Verdict = reply ? reviewPayload(reply, session, state).decision : session.guard.decide(call);
  audit(call, verdict, session, state);
  const isConfined = verdict.confined === true && state.policy.mode === 'enforce';
  if (verdict.decision === 'allow' || state.policy.mode === 'monitor') {
    beforeRunning(call, { isApproved: false, isConfined }, session, state);
    if (!isConfined && session.guard.isTainted) state.sessions.confiner.callBegan(event.toolCallId, call);
    return isConfined ? { params: confined(call, verdict, session, state) } : undefined;
  }
  session.refused = [...session.refused, call.id].slice(-MAX_KEPT);
  state.sessions.save(session);
  if (session.run?.unattended) state.notices.refused(session, verdict.summary ?? `use ${call.tool}`);
  if (verdict.decision === 'deny') return refuse(`${verdict.reason}.`);
  if (!state.approvals || !session.run?.canAsk) return refuse(`${verdict.reason}. ${NOBODY_TO_ASK}`);
  // A command that is approved with full access is not judged by its paths.
  if (!isConfined && !verdict.summary?.startsWith('run "')) state.sessions.confiner.callBegan(event.toolCallId, call);
  const onApproved = (sawAll: boolean): void => beforeRunning(call, { isApproved: sawAll, isConfined }, session, state);
  // With `params`, OpenClaw runs the very arguments that were judged, whatever other plugins return.
  const params = isConfined ? confined(call, verdict, session, state) : event.params;
  return { params, requireApproval: askOwner({ call, verdict, session }, state, onApproved) };
}

function answerTo(event: CallEvent, context: HookContext, state: State): JsonObject | undefined {
  try {
    return judgeCall(event, context, state);
  } catch (error) {
    return state.policy.mode === 'monitor' ? undefined : refuse(`the call could not be checked: ${messageOf(error)}`);
  }
}

function callKey({ toolCallId, params }: CallEvent, { runId }: HookContext): string {
  return digest(JSON.stringify([runId, toolCallId, params]));
}

/**
 * Before other plugins. Once one of them has asked for an approval, OpenClaw takes no new arguments, so a command has
 * to be put into its sandbox by then. The rest of the answer waits for `beforeCall`.
 */
export function beforeOthers(event: CallEvent, context: HookContext, state: State): JsonObject | undefined {
  if (event.toolName !== 'exec') return undefined;
  const answer = answerTo(event, context, state);
  const { earlyAnswers } = state;
  earlyAnswers.set(callKey(event, context), answer);
  if (earlyAnswers.size > MAX_KEPT) earlyAnswers.delete(earlyAnswers.keys().next().value!);
  return answer?.params === undefined ? undefined : { params: answer.params };
}

export function beforeCall(event: CallEvent, context: HookContext, state: State): JsonObject | undefined {
  const key = event.toolName === 'exec' ? callKey(event, context) : '';
  const early = state.earlyAnswers.get(key);
  return state.earlyAnswers.delete(key) ? early : answerTo(event, context, state);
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
  const { toolName } = event;
  const session = sessionOfCall(context, state);
  const texts = textsOf(valueAt(event.result, 'content') ?? event.result);
  const details = valueAt(event.result, 'details');
  const args = state.sessions.confiner.originalOf(event.args, details);
  state.sessions.confiner.callReturned(event.toolCallId, details);
  if (isFinal) markResult({ id: event.toolCallId, tool: toolName, args, texts }, session, state);
  const made = toolName === 'tool_call' ? innerCall(args, details) : { tool: spelledName(event), args };
  // A patch that names no file cannot be normalised, and was refused.
  const ran = made.tool === 'apply_patch' ? made : asItRuns(made, session, state);
  const call = hidesDirectory(ran, session) ? startingIn(hiddenDirectory(state), ran) : ran;
  const whole =
    texts.join('\n') || event.error || (event.result === undefined ? '' : JSON.stringify(details ?? event.result));
  // OpenClaw wrote the descriptions of its own tools.
  if ((call.tool === 'tool_search' || call.tool === 'tool_describe') && !/\bmcp\b|__/.test(whole)) return;
  if (call.tool === 'exec' && whole === '(no output)') return;
  const text = toolName === 'tool_call' ? innerText(whole) : whole;
  session.guard.observe({ type: 'result', ...call, text, isError: event.isError || event.error !== undefined });
  if (isDerivedMemory(call.args.path, text, state.sessions.marked))
    session.guard.observe({ type: 'untrusted', source: 'notes that OpenClaw made of earlier conversations', text });
  state.sessions.save(session);
  state.sessions.confiner.journal('seal', call, session);
}
