/** Beside each prompt, OpenClaw gives the model a message about its circumstances. Others may have written parts of it. */
import { isObject, type JsonObject, parseJson, valueAt } from '../../../core/json.ts';
import { textsOf } from './tools.ts';

const MARK = '⟦openclaw:ctx⟧';
const FORWARDED = `Forwarded message context: ${MARK}`;
/** Facts about a message that nobody but its sender can choose. A group's subject or a thread's label is not one. */
const OWN_FACTS =
  /^(?:chat_id|message_id|reply_to_id|sender|timestamp|inbound_event_kind|topic_id|was_mentioned|explicitly_mentioned_bot|mention_source|implicit_mention_kinds|history_count|history_truncated|latitude|longitude|accuracy_m|source|is_live|sender_label|is_quote)$/;
/** OpenClaw's account of the work that this conversation has under way. */
const OWN_WORK =
  /^(?:Active exec sessions:|## Active Subagents|## Recently Completed Subagents|## Media Generation Tasks)\n/;

/** Work can outlast a reset, and with it the names that a tainted conversation gave to a subagent or a command's folder. */
function isLeftOver(block: string, history: JsonObject[]): boolean {
  const isChosenByAgent = block.includes(' task_json=') || block.includes('bwrap');
  return isChosenByAgent && history.every(({ role }) => role === 'custom' || role === 'system');
}

export interface RuntimeContext {
  /** What someone other than the sender may have written. */
  others: string[];
  /** The message itself is someone else's, and the sender only passed it on. */
  isForwarded: boolean;
}

/** Without punctuation, since a chat service gives a message back without its Markdown. Invisible characters stay. */
function wording(text: string): string {
  return ` ${text.replace(/[\s!-/:-@[-`{-~•]+/g, ' ').trim()} `;
}

/** Says whether a quotation adds nothing to the conversation, because one of its messages has it already. */
function repeatsIn(history: JsonObject[]): (quoted: unknown) => boolean {
  let said: string[] | undefined;
  return (quoted) => {
    said ??= history
      .filter(({ role }) => role === 'user' || role === 'assistant')
      .map(({ content }) => wording(textsOf(content).join('\n')));
    const parts = String(quoted).split(/…\[(?:omitted\]…|truncated\])/);
    return parts.every((part) => wording(part).trim() === '' || said!.some((text) => text.includes(wording(part))));
  };
}

function isOrdinary(block: string, isRepeat: (quoted: unknown) => boolean): boolean {
  const [label = '', ...lines] = block.split('\n');
  if (label.startsWith('Active goal: ')) return lines.length === 0;
  if (label === 'Current message:') {
    const [, quoted] = /^\[Replying to: (".*")\](?:\n#[\w.-]+:)?$/.exec(lines.join('\n')) ?? [];
    return quoted !== undefined && isRepeat(parseJson(quoted));
  }
  if (!label.endsWith(MARK)) return false;
  if (label.startsWith('Conversation context ('))
    return lines.every((line) => line.includes(': ') && isRepeat(line.slice(line.indexOf(': ') + 2)));
  if (!/^(?:Conversation info|Location|Reply target of current user message): /.test(label)) return false;
  const facts = parseJson(lines.slice(1, -1).join('\n'));
  return (
    isObject(facts) &&
    lines.at(-1) === '```' &&
    Object.entries(facts).every(
      ([name, value]) =>
        OWN_FACTS.test(name) ||
        (name === 'body' && isRepeat(value)) ||
        (name === 'source_modality' && value === 'text'),
    )
  );
}

/** The parts of the message that are data. The rest is OpenClaw's own instructions. */
function dataIn(message: JsonObject): string[] {
  const fragments = valueAt(message, 'details', 'fragments');
  if (!Array.isArray(fragments))
    return textsOf(message.content).map((text) =>
      text.replace(/^<<<(?:BEGIN|END)_OPENCLAW_INTERNAL_CONTEXT>>>$/gm, '').trim(),
    );
  return fragments.filter(isObject).flatMap(({ kind, text }) => (kind === 'runtime-instruction' ? [] : [String(text)]));
}

/** `messages` is the history that a run starts with, which ends with this turn's context. */
export function readRuntimeContext(messages: unknown[]): RuntimeContext {
  const all = messages.filter(isObject);
  const start = all.findLastIndex(({ role }) => role !== 'custom') + 1;
  const isRepeat = repeatsIn(all);
  const data = all.slice(start).flatMap(dataIn);
  const blocks = data.flatMap((text) => text.split('\n\n')).filter((block) => block.trim() !== '');
  // OpenClaw adds messages of its own to a history: the result of a scheduled run, or what another session sent.
  const added = all.filter(({ role, provider }) => role === 'assistant' && provider === 'openclaw');
  return {
    others: [
      ...blocks.filter((block) => (OWN_WORK.test(block) ? isLeftOver(block, all) : !isOrdinary(block, isRepeat))),
      ...added.flatMap(({ content }) => textsOf(content)),
    ],
    isForwarded: data.some((text) => text.includes(FORWARDED)),
  };
}
