import type { Decision } from '../../guard.ts';
import { appendAudit } from '../../session/storage.ts';
import type { ToolCall } from '../../tools/action.ts';
import type { Session } from './sessions.ts';
import type { State } from './state.ts';

export function audit(call: ToolCall, decision: Decision & { answer?: string }, session: Session, state: State): void {
  const { reason, policyLine, answer } = decision;
  appendAudit(state.auditFile, {
    session: session.key,
    tool: call.tool,
    args: call.args,
    decision: decision.decision,
    reason,
    policyLine,
    mode: state.policy.mode,
    answer,
  });
}
