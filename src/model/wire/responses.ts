import type { ChatMessage, ChatReply } from '../../core/chat.ts';
import type { JsonObject } from '../../core/json.ts';
import { isSystem } from './openai.ts';
import { declaredTools, newId, readCallItem, runsInAgent, toolsIn, writeCallItem } from './responses-tools.ts';
import { type Answer, type Frame, frameOf, objectsIn, stringOf, textOf, type Wire } from './wire.ts';

/** OpenAI's Responses. A request has to hold its whole conversation: see `responses-history.ts`. */
export const responses: Wire = {
  readRequest(body) {
    if (!Array.isArray(body.input)) return undefined;
    const items = objectsIn(body.input);
    const prompts = [body.instructions, ...items.filter(isSystemItem).map(({ content }) => content)];
    const hostedTools = objectsIn(body.tools).flatMap((tool) =>
      runsInAgent(tool) ? [] : stringOf(tool.server_label ?? tool.type),
    );
    return {
      system: prompts.map(textOf).filter(Boolean).join('\n\n'),
      messages: readItems(items.filter((item) => !isSystemItem(item))),
      tools: declaredTools(body).map(({ schema }) => schema),
      ...(hostedTools.length > 0 && { hostedTools }),
    };
  },

  whole({ model, reply, tokens, request }: Answer) {
    const tools = declaredTools(request);
    const calls = reply.calls.map((call) => writeCallItem(call, tools));
    return {
      id: newId('resp'),
      object: 'response',
      created_at: Math.floor(Date.now() / 1000),
      status: 'completed',
      error: null,
      incomplete_details: null,
      model,
      output: reply.text || calls.length === 0 ? [messageItem(reply.text), ...calls] : calls,
      usage: {
        input_tokens: tokens.inputTokens,
        input_tokens_details: { cached_tokens: 0 },
        output_tokens: tokens.outputTokens,
        output_tokens_details: { reasoning_tokens: 0 },
        total_tokens: tokens.inputTokens + tokens.outputTokens,
      },
    };
  },

  frames: (answer) => responseFrames(responses.whole(answer)),

  error: (message) => ({ type: 'error', message, error: { type: 'invalid_request_error', message } }),
};

export function isSystemItem(item: JsonObject): boolean {
  return isSystem(item) && (item.type ?? 'message') === 'message';
}

/** What the model said and called in one response is several items, and becomes one message. */
function readItems(items: JsonObject[]): ChatMessage[] {
  const messages: ChatMessage[] = [];
  for (const message of items.flatMap(readItem)) {
    const last = messages.at(-1);
    if (last?.role === 'assistant' && message.role === 'assistant') {
      last.text += message.text;
      last.calls.push(...message.calls);
    } else messages.push(message);
  }
  return messages;
}

function readItem(item: JsonObject): ChatMessage[] {
  const call = readCallItem(item);
  if (call) return [{ role: 'assistant', text: '', calls: [call] }];
  if (stringOf(item.type).endsWith('_output') && item.execution !== 'server') {
    return [{ role: 'tool', callId: stringOf(item.call_id ?? item.id), text: resultText(item) }];
  }
  if (item.role === 'user') return [{ role: 'user', text: textOf(item.content) }];
  if (item.role !== 'assistant') return [];
  const refusals = objectsIn(item.content).map(({ refusal }) => stringOf(refusal));
  return [{ role: 'assistant', text: textOf(item.content) + refusals.join(''), calls: [] }];
}

function resultText({ type, tools, output }: JsonObject): string {
  if (type === 'tool_search_output') return JSON.stringify(toolsIn(tools).map(({ schema }) => schema));
  if (type !== 'shell_call_output') return textOf(output);
  return objectsIn(output)
    .map(({ stdout, stderr }) => stringOf(stdout) + stringOf(stderr))
    .join('\n');
}

/** The reply in a response's `output`. */
export function readOutput(output: unknown): ChatReply {
  const said = readItems(objectsIn(output)).filter((message) => message.role === 'assistant');
  return { text: said.map(({ text }) => text).join(''), calls: said.flatMap(({ calls }) => calls) };
}

export function messageItem(text: string): JsonObject {
  const content = [{ type: 'output_text', text, annotations: [] }];
  return { id: newId('msg'), type: 'message', role: 'assistant', status: 'completed', content };
}

/** The stream that builds this response. */
export function responseFrames(response: JsonObject): Frame[] {
  const begun = { ...response, status: 'in_progress', output: [], usage: null };
  const events = [
    { type: 'response.created', response: begun },
    { type: 'response.in_progress', response: begun },
    ...objectsIn(response.output).flatMap(itemEvents),
    { type: 'response.completed', response },
  ];
  return events.map(eventFrame);
}

export function eventFrame(event: JsonObject, sequence: number): Frame {
  return frameOf({ ...event, sequence_number: sequence }, stringOf(event.type));
}

/** The field of an item that is streamed, and the name of its events. */
const STREAMED = new Map([
  ['function_call', { field: 'arguments', name: 'function_call_arguments' }],
  ['custom_tool_call', { field: 'input', name: 'custom_tool_call_input' }],
]);

export function itemEvents(item: JsonObject, index: number): JsonObject[] {
  const at = { item_id: item.id, output_index: index };
  const around = (empty: JsonObject, events: JsonObject[]): JsonObject[] => [
    { type: 'response.output_item.added', output_index: index, item: { ...item, status: 'in_progress', ...empty } },
    ...events,
    { type: 'response.output_item.done', output_index: index, item },
  ];
  if (item.type === 'message') {
    const parts = objectsIn(item.content).flatMap((part, n) => partEvents(part, { ...at, content_index: n }));
    return around({ content: [] }, parts);
  }
  const streamed = STREAMED.get(stringOf(item.type));
  if (!streamed) return around({}, []);
  const { field, name } = streamed;
  return around({ [field]: '' }, [
    { type: `response.${name}.delta`, ...at, delta: item[field] },
    { type: `response.${name}.done`, ...at, name: item.name, [field]: item[field] },
  ]);
}

function partEvents(part: JsonObject, at: JsonObject): JsonObject[] {
  const field = part.type === 'refusal' ? 'refusal' : 'text';
  const name = `response.${stringOf(part.type)}`;
  return [
    { type: 'response.content_part.added', ...at, part: { ...part, [field]: '' } },
    { type: `${name}.delta`, ...at, delta: part[field], logprobs: [] },
    { type: `${name}.done`, ...at, [field]: part[field], logprobs: [] },
    { type: 'response.content_part.done', ...at, part },
  ];
}
