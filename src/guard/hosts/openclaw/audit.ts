import { appendAudit } from '../../session/storage.ts';
import type { ToolCall } from '../../tools/action.ts';
import type { Verdict } from '../../verdict.ts';
import type { Session } from './sessions.ts';
import type { State } from './state.ts';

export function audit(call: ToolCall, decision: Verdict & { answer?: string }, session: Session, state: State): void {
  const { reason, policyLine, grant, answer } = decision;
  appendAudit(state.auditFile, {
    session: session.key,
    tool: call.tool,
    args: call.args,
    decision: decision.decision,
    reason,
    policyLine,
    grant,
    mode: state.policy.mode,
    answer,
  });
}
