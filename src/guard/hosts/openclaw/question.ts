/** Puts a call into words that can be read and answered on a phone. Whatever is left out for lack of room, it says so. */
import { isObject } from '../../../core/json.ts';
import { leavesOf } from '../../flow/values.ts';
import type { Offer } from '../../grants/approvals.ts';
import type { ToolCall } from '../../tools/action.ts';
import type { Verdict } from '../../verdict.ts';
import { instructionsIn } from './schedules.ts';
import { forChat, forDecision, leavesOut, MAX_READ } from './wording.ts';

/** OpenClaw shows this many characters of a request for approval. */
const ROOM = 512;
const MIN_DETAIL = 42;
const MAX_WHOLE_COMMAND = 400;
const CUT = '… [the rest is not shown]';
/** The arguments that hold what a call would write or say. */
const CONTENT = new Set(['content', 'newText', 'message', 'text', 'caption', 'body', 'input']);
/** Arguments that do not change what a call does. */
const INCIDENTAL = ['title', 'yieldMs', 'timeout', 'timeoutSeconds', 'extractMode', 'maxChars'];
const FILE_TOOLS = ['write', 'edit', 'apply_patch'];

export interface Question {
  description: string;
  /** Only if the description has room for all of it. */
  offer: Offer | undefined;
  /** The description holds all that the call would write or say. */
  showsAll: boolean;
}

type IsSecret = (text: string) => boolean;

/** A host, a recipient or a subcommand is the same tomorrow. A folder or a command is wanted for the task at hand. */
export function isForGood({ grants }: Offer): boolean {
  return grants.every(({ target }) => ['host', 'link', 'recipient', 'tool'].includes(target.kind));
}

function contentOf(call: ToolCall): string {
  const given = [...leavesOf(call.args)].filter(({ key, isKey }) => !isKey && CONTENT.has(key)).map(({ text }) => text);
  return [...new Set([...instructionsIn(call), ...given])].join(' ');
}

/** The arguments that neither the summary nor the content spells out, such as an attachment, an amount or a variable. */
function otherArguments({ tool, args }: ToolCall, { summary = '', confined }: Verdict): string {
  const isSaid = (name: string, value: unknown): boolean =>
    INCIDENTAL.includes(name) ||
    (typeof value === 'string' && (summary.includes(`"${value}"`) || summary.startsWith(`${value} `))) ||
    (name === 'path' && FILE_TOOLS.includes(tool)) ||
    (name === 'command' && (confined === true || summary.startsWith('run "')));
  const withoutContent = (key: string, value: unknown): unknown =>
    CONTENT.has(key) && typeof value === 'string' ? undefined : value;
  return Object.entries(args)
    .filter(([name, value]) => !isSaid(name, value) && withoutContent(name, value) !== undefined)
    .filter(([, value]) => value !== null && !(isObject(value) && Object.keys(value).length === 0))
    .map(([name, value]) => `${name} ${JSON.stringify(value, withoutContent)}`)
    .join(', ');
}

function fitted(text: string, room: number, isCut = false): string {
  return text.length <= room && !isCut ? text : `${text.slice(0, room - CUT.length).toWellFormed()}${CUT}`;
}

function sentenceFor(call: ToolCall, { summary = `use ${call.tool}`, source }: Verdict, isSecret: IsSecret): string {
  // A summary holds only the start of a long command, and can still fit once its spaces and secrets are taken out.
  const isLongCommand = summary.startsWith('run "') && String(call.args.command).length > MAX_WHOLE_COMMAND;
  const after = source === undefined ? '' : `, after reading ${forChat(source, 90, isSecret)}`;
  return `The agent wants to ${fitted(forDecision(summary, isSecret), 300, isLongCommand)}${after}.`;
}

/** Most reasons only repeat the sentence. The others name a doubt that the owner has to know of. */
function doubtIn({ reason, source }: Verdict, isSecret: IsSecret): string | undefined {
  if (source === undefined) return `Why ask: ${forChat(reason, 85, isSecret)}.`;
  if (reason.includes(`the agent has read ${source}`) || reason.includes(`the agent read ${source}`)) return undefined;
  return `Why ask: ${forChat(reason.replace(source, 'that text'), 85, isSecret)}.`;
}

export function questionFor(call: ToolCall, verdict: Verdict, isSecret: IsSecret): Question {
  const detail = (label: string, whole: string): string =>
    whole.trim() && fitted(`${label}: ${forDecision(whole, isSecret)}`, ROOM, whole.length > MAX_READ);
  const [others, content] = [detail('With', otherArguments(call, verdict)), detail('Text', contentOf(call))];
  const sentence = sentenceFor(call, verdict, isSecret);
  let room = ROOM - sentence.length - [others, content].filter(Boolean).length;
  const reserved = Math.min(others.length, MIN_DETAIL) + Math.min(content.length, MIN_DETAIL);
  const ifRoom = (line: string | undefined): string => {
    if (line === undefined || line.length + 1 > room - reserved) return '';
    room -= line.length + 1;
    return line;
  };
  const { offer } = verdict;
  const until = offer && isForGood(offer) ? 'from now on' : 'in this conversation';
  const doubt = ifRoom(doubtIn(verdict, isSecret));
  const choice = ifRoom(offer && `"Allow always" lets it ${forDecision(offer.label, isSecret)} ${until}.`);
  const othersLine = fitted(others, Math.max(room - content.length, room >> 1));
  const contentLine = fitted(content, room - othersLine.length);
  return {
    description: [sentence, doubt, othersLine, contentLine, choice].filter(Boolean).join('\n'),
    offer: choice ? offer : undefined,
    showsAll: !contentLine.endsWith(CUT) && !leavesOut(contentLine),
  };
}
