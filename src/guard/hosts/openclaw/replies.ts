/** Checks text on its way to a chat: replies, and what unattended runs announce. */
import type { JsonObject } from '../../../core/json.ts';
import type { Decision } from '../../guard.ts';
import type { ReplyPayload } from './api.ts';
import { asLink, isWebAddress, mediaSource } from './arguments.ts';
import { audit } from './audit.ts';
import type { Session } from './sessions.ts';
import type { State } from './state.ts';

/** Why the media of a reply may not go with it, if there is a reason. */
function objectionToMedia({ mediaUrl, mediaUrls = [] }: ReplyPayload, { guard }: Session): Decision | undefined {
  return [mediaUrl ?? [], mediaUrls]
    .flat()
    .map(mediaSource)
    .map((item) =>
      isWebAddress(item) ? guard.reviewReply(asLink(item)) : guard.decide({ tool: 'read', args: { path: item } }),
    )
    .find(({ decision }) => decision !== 'allow');
}

/** The decision on a reply as it stands, and what may be delivered. */
export function reviewPayload(
  payload: ReplyPayload,
  session: Session,
): { decision: Decision; safe: ReplyPayload; dropsMedia: boolean } {
  const { text, ...review } = session.guard.reviewReply(payload.text ?? '');
  const refused = objectionToMedia(payload, session);
  return {
    decision: review.decision === 'allow' ? (refused ?? review) : review,
    safe: { ...payload, text, ...(refused && { mediaUrl: undefined, mediaUrls: undefined }) },
    dropsMedia: refused !== undefined,
  };
}

/** OpenClaw delivers a message if its hook throws, so a fault has to cancel it here. */
function failingClosed(state: State, review: () => JsonObject | undefined): JsonObject | undefined {
  const enforces = state.policy.mode === 'enforce';
  try {
    const change = review();
    return enforces ? change : undefined;
  } catch {
    return enforces ? { cancel: true } : undefined;
  }
}

export function beforeReply(
  event: { payload: ReplyPayload; kind?: string },
  key: string,
  state: State,
): JsonObject | undefined {
  return failingClosed(state, () => {
    const session = state.sessions.find(key);
    if (!session) return undefined;
    const { decision, safe } = reviewPayload(event.payload, session);
    if (decision.decision !== 'allow') audit({ tool: 'reply', args: {} }, decision, session, state);
    const isPrivate = session.lastRun?.isOwners && !isGroup(key) && event.kind === 'final';
    const notices = isPrivate ? state.notices.takeUnsent() : [];
    const text = [safe.text, ...notices].join('\n\n');
    state.announcements.checked(text);
    return decision.decision !== 'allow' || notices.length > 0 ? { payload: { ...safe, text } } : undefined;
  });
}

export function isGroup(key: string): boolean {
  return key.includes(':group:') || key.includes(':channel:');
}

/** This hook cannot take the media off a message, so a message whose media may not go is not sent. */
export function beforeSending(
  event: { content?: string; metadata?: { mediaUrls?: string[] } },
  state: State,
): JsonObject | undefined {
  return failingClosed(state, () => {
    const { content = '', metadata } = event;
    let text = content;
    for (const key of state.announcements.sourcesOf(content)) {
      const session = state.sessions.get(key);
      const { decision, safe, dropsMedia } = reviewPayload(
        { text, mediaUrls: metadata?.mediaUrls?.filter(isWebAddress) },
        session,
      );
      if (decision.decision !== 'allow') audit({ tool: 'reply', args: {} }, decision, session, state);
      if (dropsMedia) return { cancel: true, cancelReason: 'its media could carry data out' };
      text = safe.text ?? '';
    }
    return text === content ? undefined : { content: text };
  });
}
