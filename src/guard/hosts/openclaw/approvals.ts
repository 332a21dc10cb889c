/** Asks the owner about a call, and takes their answer. */
import type { JsonObject } from '../../../core/json.ts';
import type { ToolCall } from '../../tools/action.ts';
import type { Verdict } from '../../verdict.ts';
import { REFUSAL } from './api.ts';
import { audit } from './audit.ts';
import { isForGood, questionFor } from './question.ts';
import type { Session } from './sessions.ts';
import type { State } from './state.ts';
import { forChat } from './wording.ts';

const APPROVAL_MS = 120_000;

/** The `requireApproval` for a call. `onApproved` hears whether the owner was shown all that the call says. */
export function askOwner(
  { call, verdict, session }: { call: ToolCall; verdict: Verdict; session: Session },
  state: State,
  onApproved: (sawAll: boolean) => void,
): JsonObject {
  const isSecret = (text: string): boolean => session.guard.holdsSecret(text);
  const { description, offer, showsAll } = questionFor(call, verdict, isSecret);
  return {
    title: `${REFUSAL} allow this?`,
    description,
    severity: 'warning',
    allowedDecisions: ['allow-once', ...(offer ? ['allow-always'] : []), 'deny'],
    timeoutMs: APPROVAL_MS,
    timeoutReason: `${REFUSAL} ${forChat(verdict.reason, 400, isSecret)}. The owner did not answer.`,
    onResolution(answer: string) {
      const isWider = answer === 'allow-always' && offer !== undefined;
      const isApproved = isWider || answer === 'allow-once';
      // The store keeps a conversation's grants too, so that they can be listed and revoked.
      const grants = session.guard.recordAnswer(call, verdict, isWider ? 'always' : isApproved ? 'once' : 'deny');
      if (isWider) state.sessions.grants.add(grants, isForGood(offer) ? undefined : session.key);
      if (isApproved) onApproved(showsAll);
      audit(call, { ...verdict, answer }, session, state);
    },
  };
}
