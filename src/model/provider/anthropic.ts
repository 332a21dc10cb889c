import type { ChatMessage } from '../../core/chat.ts';
import { isObject, type JsonObject, valueAt } from '../../core/json.ts';
import { blockFrames, readBlocks, writeBlocks } from '../wire/anthropic.ts';
import { argsOf, type Frame, frameOf, objectsIn, stringOf, type Tokens } from '../wire/wire.ts';
import { countOf, type Dialect, dataOf, isBrokenJson, pick, type StreamReader } from './dialect.ts';

const PARAMETERS = [
  'system',
  'messages',
  'stream',
  'tool_choice',
  'stop_sequences',
  'temperature',
  'top_p',
  'top_k',
  'thinking',
  'output_config',
  'cache_control',
];

export const anthropicDialect: Dialect = {
  path: (base) => (base.endsWith('/messages') ? base : `${base.replace(/\/v1$/, '')}/v1/messages`),

  headers: (apiKey) => ({ 'anthropic-version': '2023-06-01', ...(apiKey && { 'x-api-key': apiKey }) }),

  writeRequest: ({ system, messages, tools }) => ({
    ...(system && { system }),
    messages: messages.map(writeMessage),
    tools: tools.map(({ name, description, parameters }) => ({ name, description, input_schema: parameters })),
  }),

  withSystem: (body, system) => ({ ...body, system }),

  confine(body) {
    const tools = objectsIn(body.tools).filter((tool) => (tool.type ?? 'custom') === 'custom');
    return { ...pick(body, PARAMETERS), ...(tools.length > 0 && { tools }) };
  },

  limitNames: () => ['max_tokens'],

  readWhole: (body) =>
    Array.isArray(body.content)
      ? {
          reply: readBlocks(body.content),
          tokens: tokensIn(argsOf(body.usage)),
          ending: body.stop_reason,
          hasBrokenCall: false,
        }
      : undefined,

  appendToWhole: (body, text) => ({ ...body, content: [...objectsIn(body.content), { type: 'text', text }] }),

  readStream: () => new EventReader(),
};

function writeMessage(message: ChatMessage): JsonObject {
  if (message.role === 'assistant') return { role: 'assistant', content: writeBlocks(message) };
  if (message.role === 'user') return { role: 'user', content: message.text };
  return { role: 'user', content: [{ type: 'tool_result', tool_use_id: message.callId, content: message.text }] };
}

function tokensIn(usage: JsonObject): Tokens | undefined {
  const inputTokens = [usage.input_tokens, usage.cache_creation_input_tokens, usage.cache_read_input_tokens]
    .map((count) => countOf(count) ?? 0)
    .reduce((a, b) => a + b);
  const outputTokens = countOf(usage.output_tokens);
  return inputTokens === 0 || outputTokens === undefined ? undefined : { inputTokens, outputTokens };
}

class EventReader implements StreamReader {
  done = false;
  #text = '';
  #finish: JsonObject | undefined;
  readonly #usage: JsonObject = {};
  readonly #blocks = new Map<unknown, { start: JsonObject; json: string }>();

  take(frame: Frame): { frames: Frame[]; text: string } {
    const data = dataOf(frame);
    const usage = data.usage ?? valueAt(data, 'message', 'usage');
    for (const [name, count] of Object.entries(isObject(usage) ? usage : {})) if (count) this.#usage[name] = count;
    this.done = data.type === 'message_stop';
    if (data.type === 'message_delta') this.#finish = data;
    if (this.done || data.type === 'message_delta') return { frames: [], text: '' };

    if (isObject(data.content_block)) this.#blocks.set(data.index, { start: data.content_block, json: '' });
    const block = this.#blocks.get(data.index);
    if (block) block.json += stringOf(valueAt(data, 'delta', 'partial_json'));
    const text = stringOf(valueAt(data.delta ?? data.content_block, 'text'));
    this.#text += text;
    return { frames: [frame], text };
  }

  end(): ReturnType<StreamReader['end']> {
    const stated = stringOf(valueAt(this.#finish, 'delta', 'stop_reason'));
    if (!stated && !this.done) throw new Error('it ended before the response was complete');
    const { calls } = readBlocks(
      [...this.#blocks.values()].map(({ start, json }) => ({ ...start, input: json || start.input })),
    );
    const ordinary = calls.length > 0 ? 'tool_use' : 'end_turn';
    const delta = { ...argsOf(this.#finish?.delta), stop_reason: !stated || stated === 'end_turn' ? ordinary : stated };
    return {
      reply: { text: this.#text, calls },
      tokens: tokensIn(this.#usage),
      ending: stated,
      hasBrokenCall: [...this.#blocks.values()].some(({ json }) => isBrokenJson(json)),
      tail: (appended) => [
        ...(appended ? blockFrames({ type: 'text', text: appended }, this.#blocks.size) : []),
        frameOf({ type: 'message_delta', usage: { output_tokens: 0 }, ...this.#finish, delta }, 'message_delta'),
        frameOf({ type: 'message_stop' }, 'message_stop'),
      ],
    };
  }
}
