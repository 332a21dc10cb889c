/** Asks the owner about a call, in words that can be read and answered on a phone. */
import type { JsonObject } from '../../../core/json.ts';
import { leavesOf } from '../../flow/values.ts';
import type { Offer } from '../../grants/approvals.ts';
import type { ToolCall } from '../../tools/action.ts';
import type { Verdict } from '../../verdict.ts';
import { REFUSAL } from './api.ts';
import { audit } from './audit.ts';
import { instructionsIn } from './schedules.ts';
import type { Session } from './sessions.ts';
import type { State } from './state.ts';
import { forChat, MAX_READ } from './wording.ts';

const APPROVAL_MS = 120_000;
/** OpenClaw shows this many characters of a request for approval. */
const ROOM = 512;
const MIN_SHOWN = 40;
const MAX_WHOLE_COMMAND = 400;
/** The arguments that hold what a call would write or say. */
const CONTENT = /^(?:content|newText|message|text|caption|body|input)$/;

interface Question {
  description: string;
  /** Only if the description has room for all of it. */
  offer: Offer | undefined;
  /** The description holds all that the call would write or say. */
  showsAll: boolean;
}

/** A host, a recipient or a subcommand is the same tomorrow. A folder or a command is wanted for the task at hand. */
function isForGood({ grants }: Offer): boolean {
  return grants.every(({ target }) => /^(?:host|link|recipient|tool)$/.test(target.kind));
}

function contentOf(call: ToolCall): string {
  const given = [...leavesOf(call.args)]
    .filter(({ key, isKey }) => !isKey && CONTENT.test(key))
    .map(({ text }) => text);
  return [...new Set([...instructionsIn(call), ...given])].join(' ');
}

/** Says so where it cuts, since the end of a command or a text can be the part that matters. */
function fitted(text: string, room: number, isCut = false): string {
  const notice = '… [the rest is not shown]';
  return text.length <= room && !isCut ? text : `${text.slice(0, room - notice.length).toWellFormed()}${notice}`;
}

function questionFor(call: ToolCall, verdict: Verdict, { guard }: Session): Question {
  const shown = (text: string, limit = 2 * ROOM): string => forChat(text, limit, (part) => guard.holdsSecret(part));
  const { summary = `use ${call.tool}`, source, reason } = verdict;
  const after = source === undefined ? '' : `, after reading ${shown(source, 90)}`;
  // A summary holds only the start of a long command, and can still fit once its links are shortened.
  const isLongCommand =
    typeof call.args.command === 'string' && call.args.command.length > MAX_WHOLE_COMMAND && !verdict.confined;
  const lines = [`The agent wants to ${fitted(shown(summary), 300, isLongCommand)}${after}.`];
  const room = (): number => ROOM - lines.join('\n').length - 1;
  // Most reasons only repeat the sentence. The others name a doubt that the owner has to know of.
  const isRepeat = source !== undefined && reason.includes(`the agent has read ${source}`);
  if (!isRepeat)
    lines.push(`Why ask: ${shown(source === undefined ? reason : reason.replace(source, 'that text'), 85)}.`);
  const { offer } = verdict;
  const choice =
    offer &&
    `"Allow always" lets it ${shown(offer.label)} ${isForGood(offer) ? 'from now on' : 'in this conversation'}.`;
  const hasChoice = choice !== undefined && choice.length <= room();
  const whole = contentOf(call);
  const content = shown(whole);
  const isCut = whole.length > MAX_READ;
  const contentRoom = room() - (hasChoice ? choice.length + 1 : 0) - 'Text: '.length;
  if (content !== '' && contentRoom >= MIN_SHOWN) lines.push(`Text: ${fitted(content, contentRoom, isCut)}`);
  if (hasChoice) lines.push(choice);
  return {
    description: lines.join('\n'),
    offer: hasChoice ? offer : undefined,
    showsAll: !isCut && content.length <= contentRoom && contentRoom >= MIN_SHOWN,
  };
}

/** The `requireApproval` for a call. `onApproved` hears whether the owner was shown all that the call says. */
export function askOwner(
  { call, verdict, session }: { call: ToolCall; verdict: Verdict; session: Session },
  state: State,
  onApproved: (sawAll: boolean) => void,
): JsonObject {
  const { description, offer, showsAll } = questionFor(call, verdict, session);
  return {
    title: `${REFUSAL} allow this?`,
    description,
    severity: 'warning',
    allowedDecisions: ['allow-once', ...(offer ? ['allow-always'] : []), 'deny'],
    timeoutMs: APPROVAL_MS,
    timeoutReason: `${REFUSAL} ${forChat(verdict.reason, 400, (part) => session.guard.holdsSecret(part))}. The owner did not answer.`,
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
