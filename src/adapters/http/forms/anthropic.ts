import { isObject, type JsonObject } from '../../../core/json.ts';
import { at, callOf, listAt, resultOf, textAt } from '../fields.ts';
import { brokenOff, type Form, joined, requireWhole, type Said, said, typeOf, unknownPart } from './form.ts';

const SILENT_BLOCKS = ['thinking', 'redacted_thinking', 'compaction'];

export function isMessage(reply: unknown): reply is JsonObject {
  return isObject(reply) && Array.isArray(reply.content) && (reply.type === 'message' || reply.role === 'assistant');
}

/** A whole reply in the form of Anthropic's Messages. */
export function readMessage(message: JsonObject): Said {
  const whole = joined(listAt(message, 'content').map(readBlock));
  requireWhole(message, whole.calls.length > 0);
  return whole;
}

function readBlock(block: JsonObject): Said {
  const type = typeOf(block);
  if (type === 'text') return said({ text: textAt(block, 'text') });
  if (SILENT_BLOCKS.includes(type)) return said({});
  if (type.endsWith('tool_use'))
    return said({ calls: [callOf({ id: block.id, name: block.name, input: block.input })] });
  if (!type.endsWith('tool_result')) throw unknownPart(block);
  return said({ results: [resultOf({ ...block, error: block.is_error && (block.content || 'it failed') })] });
}

/** The events of Anthropic's Messages. */
export const anthropic: Form = {
  recognizes: (event) => isObject(event.content_block) || (event.type === 'message_start' && isObject(event.message)),
  owns: (event) => /^(message|content_block)_(start|delta|stop)$/.test(typeOf(event)),

  read(events) {
    const steps: Said[] = [];
    let start = 0;
    for (const [index, event] of events.entries()) {
      if (event.type !== 'message_stop') continue;
      steps.push(readMessage(messageOf(events.slice(start, index))));
      start = index + 1;
    }
    if (start < events.length) throw brokenOff('message_stop');
    return joined(steps);
  },
};

function messageOf(events: JsonObject[]): JsonObject {
  const blocks: { start: JsonObject; text: string; json: string }[] = [];
  let ending: JsonObject = {};
  for (const event of events) {
    if (event.type === 'message_delta' && isObject(event.delta)) ending = event.delta;
    if (!typeOf(event).startsWith('content_block')) continue;
    if (isObject(event.content_block)) {
      if (event.index !== blocks.length) throw brokenOff('one of its blocks, or the end of a message');
      blocks.push({ start: event.content_block, text: textAt(event, 'content_block.text'), json: '' });
    }
    const block = blocks[Number(event.index)];
    if (!block) throw brokenOff('the start of one of its blocks');
    block.text += textAt(event, 'delta.text');
    block.json += textAt(event, 'delta.partial_json');
  }
  if (!at(ending, 'stop_reason')) throw brokenOff('a stop_reason');
  return {
    ...ending,
    content: blocks.map(({ start, text, json }) => ({ ...start, text, input: json || start.input })),
  };
}
