/** Checks text on its way to a chat: replies, and what unattended runs announce. */
import { normalize } from 'node:path';
import type { JsonObject } from '../../../core/json.ts';
import type { Decision } from '../../guard.ts';
import type { ReplyPayload } from './api.ts';
import { asLink, isWebAddress, mediaSource } from './arguments.ts';
import { audit } from './audit.ts';
import type { Session } from './sessions.ts';
import type { State } from './state.ts';

/** OpenClaw has copied a file by the time that its reply is checked, so only generated media is known not to be private. */
function judgeFile(path: string, { guard, key }: Session, state: State): Decision {
  const reading = guard.decide({ tool: 'read', args: { path } });
  const isGenerated = normalize(path).startsWith(state.generatedMedia);
  if (reading.decision !== 'allow' || !isGroup(key) || !guard.isTainted || isGenerated) return reading;
  return { decision: 'ask', reason: 'it sends a file to a group, after the agent read untrusted text' };
}

/** Why the media of a reply may not go with it, if there is a reason. */
function objectionToMedia(
  { mediaUrl, mediaUrls = [] }: ReplyPayload,
  session: Session,
  state: State,
): Decision | undefined {
  return [mediaUrl ?? [], mediaUrls]
    .flat()
    .map(mediaSource)
    .map((item) => (isWebAddress(item) ? session.guard.reviewReply(asLink(item)) : judgeFile(item, session, state)))
    .find(({ decision }) => decision !== 'allow');
}

/** The decision on a reply as it stands, and what may be delivered. */
export function reviewPayload(
  payload: ReplyPayload,
  session: Session,
  state: State,
): { decision: Decision; safe: ReplyPayload; dropsMedia: boolean } {
  const { text, ...review } = session.guard.reviewReply(payload.text ?? '', { inGroup: isGroup(session.key) });
  const refused = objectionToMedia(payload, session, state);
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
    const { decision, safe } = reviewPayload(event.payload, session, state);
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
        state,
      );
      if (decision.decision !== 'allow') audit({ tool: 'reply', args: {} }, decision, session, state);
      if (dropsMedia) return { cancel: true, cancelReason: 'its media could carry data out' };
      text = safe.text ?? '';
    }
    return text === content ? undefined : { content: text };
  });
}
