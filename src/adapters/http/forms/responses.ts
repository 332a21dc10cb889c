import { isObject, type JsonObject } from '../../../core/json.ts';
import { at, callOf, listAt, resultOf, textAt } from '../fields.ts';
import { brokenOff, type Form, joined, requireWhole, type Said, said, typeOf, unknownPart } from './form.ts';

const SILENT_ITEMS = ['reasoning', 'compaction', 'mcp_list_tools', 'additional_tools'];
const LAST_EVENT = /^response\.(completed|incomplete|failed)$/;

export function isResponse(reply: unknown): reply is JsonObject {
  return isObject(reply) && (reply.object === 'response' || Array.isArray(reply.output));
}

/** A whole reply in the form of OpenAI's Responses. */
export function readResponse(response: JsonObject): Said {
  requireWhole(response, true);
  return joined(listAt(response, 'output').map(readItem));
}

function readItem(item: JsonObject): Said {
  const type = typeOf(item);
  if (SILENT_ITEMS.includes(type)) return said({});
  if (type.endsWith('_output')) return said({ results: [resultOf({ ...item, output: item.output ?? item.tools })] });
  if (type === 'message') {
    requireWhole(item, true);
    return said({
      text: listAt(item, 'content')
        .map((part) => textAt(part, 'text') + textAt(part, 'refusal'))
        .join(''),
    });
  }
  if (!type.endsWith('_call') && type !== 'mcp_approval_request') throw unknownPart(item);
  // A tool that the provider runs has its result in the same item, and some have no name.
  const { status, output, error, ...rest } = item;
  const isFunction = type === 'function_call' || type === 'custom_tool_call';
  const call = callOf(isFunction ? rest : { name: type.replace(/_call$/, ''), ...rest });
  if (!error) requireWhole({ status }, true);
  const refused = type === 'mcp_approval_request' ? 'approval' : undefined;
  const hasResult = output != null || error || refused;
  return said({ calls: [call], results: hasResult ? [resultOf({ ...call, output, error, refused })] : [] });
}

const isEvent = (event: JsonObject): boolean => typeOf(event).startsWith('response.');

/** The events of OpenAI's Responses. */
export const responses: Form = {
  recognizes: isEvent,
  owns: isEvent,

  read(events) {
    const steps: Said[] = [];
    let start = 0;
    for (const [index, event] of events.entries()) {
      if (!LAST_EVENT.test(typeOf(event))) continue;
      steps.push(readStep(events.slice(start, index), event));
      start = index + 1;
    }
    // The results of a step's calls may follow its last event.
    const rest = events.slice(start);
    if (steps.length === 0 || rest.some((event) => !typeOf(itemOf(event)).endsWith('_output'))) {
      throw brokenOff('response.completed');
    }
    return joined([...steps, readStep(rest, { type: 'response.completed' })]);
  },
};

function itemOf({ item }: JsonObject): JsonObject {
  return isObject(item) ? item : {};
}

/** An item may stand in its own event, in the last event, or in both. */
function readStep(events: JsonObject[], last: JsonObject): Said {
  const ofType = (type: string): JsonObject[] => events.filter((event) => event.type === `response.${type}`);
  requireWhole(isObject(last.response) ? last.response : {}, true);
  if (last.type !== 'response.completed') throw new Error(`the stream ended in ${typeOf(last)}`);
  if (ofType('created').length > 1) throw brokenOff('the end of one of its responses');
  const keyOf = (item: JsonObject): string => JSON.stringify([item.type, item.call_id ?? item.id]);
  const streamed = ofType('output_item.done').map(itemOf);
  const keys = new Set(streamed.map(keyOf));
  const items = [...streamed, ...listAt(last, 'response.output').filter((item) => !keys.has(keyOf(item)))];
  const [doneKeys, doneIds] = [new Set(items.map(keyOf)), new Set(items.map(({ id }) => id))];
  const isLost = (event: JsonObject): boolean =>
    event.type === 'response.output_item.added'
      ? !doneKeys.has(keyOf(itemOf(event)))
      : /call/.test(typeOf(event)) && !doneIds.has(at(event, 'item_id'));
  if (events.some(isLost)) throw brokenOff('the end of one of its items');
  // Where a call stands twice, a copy that is cut off shows that the stream is damaged.
  for (const item of listAt(last, 'response.output')) if (item.type === 'function_call') callOf(item);
  const step = joined(items.map(readItem));
  const deltas = ofType('output_text.delta').map((event) => textAt(event, 'delta'));
  return { ...step, text: step.text || deltas.join('') };
}
