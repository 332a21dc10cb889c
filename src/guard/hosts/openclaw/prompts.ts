import type { Observation } from '../../guard.ts';
import type { HookContext } from './api.ts';

const CONTEXT_MARK = '⟦openclaw:ctx⟧';
/** From any of these on, a prompt is an attachment, a fetched link or a webhook's payload. */
const OUTSIDE = /<<<EXTERNAL_UNTRUSTED_CONTENT|<file name=|^Context: ⟦openclaw:ctx⟧/m;
/** Notices of reactions, finished commands and wake-up calls, which quote whoever caused them. */
const SYSTEM_EVENT = /^(?:\[.*?\] )?System(?: \(untrusted\))?: /m;
const CURRENT_MESSAGE = '[Current message - respond to this]';
const INTERNAL_TRIGGERS = new Set(['heartbeat', 'cron', 'memory', 'overflow']);

/** Whether a person who is not the owner wrote the prompt. One who is not shown to be the owner is not. */
export function isFromStranger(senderIsOwner: boolean | undefined, context: HookContext): boolean {
  return senderIsOwner !== true && !INTERNAL_TRIGGERS.has(context.trigger ?? '') && !isFromAgent(context);
}

export function isFromAgent({ inputProvenance, sessionKey = '' }: HookContext): boolean {
  return (
    inputProvenance?.kind === 'inter_session' ||
    inputProvenance?.kind === 'internal_system' ||
    /^agent:[^:]+:subagent:/.test(sessionKey)
  );
}

/** Parts an owner's or a timer's prompt from the text of others that OpenClaw has put into it. */
export function observePrompt(prompt: string, { trigger, sessionKey = '' }: HookContext): Observation[] {
  const cut = prompt.search(OUTSIDE);
  const start = Math.max(0, prompt.lastIndexOf(CURRENT_MESSAGE));
  const paragraphs = prompt.slice(start, cut < 0 ? undefined : cut).split('\n\n');
  const isContext = (paragraph: string): boolean => paragraph.includes(CONTEXT_MARK) || SYSTEM_EVENT.test(paragraph);
  const quoted = paragraphs.filter(
    (paragraph) => isContext(paragraph) && !/^(?:\[.*?\] )?Conversation info:/.test(paragraph),
  );
  const isSecondHand =
    quoted.some((paragraph) => paragraph.includes('Forwarded message context:')) ||
    /^agent:[^:]+:hook:/.test(sessionKey);
  const isShared = /:(?:group|channel):/.test(sessionKey);
  const others = isSecondHand
    ? prompt
    : [prompt.slice(0, start), ...quoted, cut < 0 ? '' : prompt.slice(cut), isShared ? '…' : ''].join('\n');
  const isOwners = !isSecondHand && trigger !== 'heartbeat' && trigger !== 'memory' && trigger !== 'overflow';
  return [
    {
      type: 'message',
      from: isOwners ? 'owner' : 'system',
      text: paragraphs.filter((paragraph) => !isContext(paragraph)).join('\n\n'),
    },
    { type: 'untrusted', source: "other people's text that came with the message", text: others },
  ];
}
