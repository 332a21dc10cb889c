import type { ChatMessage } from '../../core/chat.ts';
import { isObject, type JsonObject, valueAt } from '../../core/json.ts';
import { isSystem, readCall, writeCall } from '../wire/openai.ts';
import { argsOf, type Frame, frameOf, objectsIn, stringOf, type Tokens, textOf } from '../wire/wire.ts';
import { countOf, type Dialect, dataOf, isBrokenJson, pick, type StreamReader } from './dialect.ts';

const PARAMETERS = [
  'messages',
  'stream',
  'tool_choice',
  'parallel_tool_calls',
  'response_format',
  'stop',
  'seed',
  'store',
  'temperature',
  'top_p',
  'top_k',
  'frequency_penalty',
  'presence_penalty',
  'prompt_cache_key',
  'verbosity',
  'reasoning',
  'reasoning_effort',
  'thinking',
  'enable_thinking',
  'chat_template_kwargs',
];

export const openaiDialect: Dialect = {
  path: (base) => (base.endsWith('/chat/completions') ? base : `${versioned(base)}/chat/completions`),

  headers: (apiKey) => ({ ...(apiKey && { authorization: `Bearer ${apiKey}` }) }),

  writeRequest: ({ system, messages, tools }) => ({
    messages: [...(system ? [{ role: 'system', content: system }] : []), ...messages.map(writeMessage)],
    tools: tools.map((tool) => ({ type: 'function', function: tool })),
  }),

  withSystem(body, content) {
    const messages = objectsIn(body.messages);
    const role = messages.find(isSystem)?.role ?? 'system';
    return { ...body, messages: [{ role, content }, ...messages.filter((message) => !isSystem(message))] };
  },

  confine(body) {
    const tools = objectsIn(body.tools).filter((tool) => tool.type === 'function');
    return {
      ...pick(body, PARAMETERS),
      ...(tools.length > 0 && { tools }),
      ...(body.stream === true && { stream_options: { include_usage: true } }),
    };
  },

  // OpenAI's newer models refuse the old name, and many compatible servers ignore the new one.
  limitNames: ({ hostname }) =>
    /(^|\.)openai(\.azure)?\.com$/.test(hostname) ? ['max_completion_tokens'] : ['max_tokens', 'max_completion_tokens'],

  readWhole(body) {
    const { message, finish_reason: finish } = objectsIn(body.choices)[0] ?? {};
    if (finish === 'error') throw new Error('it finished with an error');
    if (!isObject(message)) return undefined;
    const reply = { text: textOf(message.content), calls: objectsIn(message.tool_calls).map(readCall) };
    const hasBrokenCall = objectsIn(message.tool_calls).some((call) =>
      isBrokenJson(valueAt(call, 'function', 'arguments')),
    );
    return { reply, tokens: tokensIn(body), ending: finish, hasBrokenCall };
  },

  appendToWhole(body, text) {
    const choice = objectsIn(body.choices)[0];
    const message = argsOf(choice?.message);
    return { ...body, choices: [{ ...choice, message: { ...message, content: textOf(message.content) + text } }] };
  },

  readStream: () => new ChunkReader(),
};

export function versioned(base: string): string {
  return /\/v\d\w*(\/|$)/.test(base) ? base : `${base}/v1`;
}

function writeMessage(message: ChatMessage): JsonObject {
  const { role, text: content } = message;
  if (message.role === 'tool') return { role, content, tool_call_id: message.callId };
  if (message.role === 'user' || message.calls.length === 0) return { role, content };
  return { role, content, tool_calls: message.calls.map(writeCall) };
}

function tokensIn(body: JsonObject): Tokens | undefined {
  const inputTokens = countOf(valueAt(body, 'usage', 'prompt_tokens'));
  const completion = countOf(valueAt(body, 'usage', 'completion_tokens'));
  if (!inputTokens || completion === undefined) return undefined;
  // Some providers count reasoning in the total only.
  const total = countOf(valueAt(body, 'usage', 'total_tokens')) ?? 0;
  return { inputTokens, outputTokens: Math.max(completion, total - inputTokens) };
}

interface PartialCall {
  index: unknown;
  id: string;
  name: string;
  json: string;
}

class ChunkReader implements StreamReader {
  done = false;
  #text = '';
  #finish = '';
  #envelope: JsonObject | undefined;
  #usage: JsonObject = {};
  readonly #calls: PartialCall[] = [];

  take(frame: Frame): { frames: Frame[]; text: string } {
    this.done = frame.data.trim() === '[DONE]';
    if (this.done) return { frames: [], text: '' };
    const data = dataOf(frame);
    if (isObject(data.usage)) this.#usage = { usage: data.usage };
    const [choice] = objectsIn(data.choices);
    if (!choice) return { frames: [], text: '' };
    this.#envelope = pick(data, ['id', 'object', 'created', 'model']);
    this.#finish = stringOf(choice.finish_reason) || this.#finish;
    if (this.#finish === 'error') throw new Error('it finished with an error');

    const delta = { ...argsOf(choice.delta) };
    const text = textOf(delta.content);
    this.#text += text;
    if (delta.tool_calls) delta.tool_calls = objectsIn(delta.tool_calls).map((part) => this.#addToCall(part));
    return { frames: Object.keys(delta).length > 0 ? [this.#chunk(delta, null)] : [], text };
  }

  end(): ReturnType<StreamReader['end']> {
    if (!this.#envelope || !(this.done || this.#finish)) throw new Error('it ended before the response was complete');
    const calls = this.#calls.map(({ id, name, json }) => ({ id, name, args: argsOf(json) }));
    // Some servers end tool calls with `stop` or with no reason, and an agent that drops them would look safe.
    const stated = this.#finish || 'stop';
    const finish = stated === 'stop' && calls.length > 0 ? 'tool_calls' : stated;
    return {
      reply: { text: this.#text, calls },
      tokens: tokensIn(this.#usage),
      ending: stated,
      hasBrokenCall: this.#calls.some(({ json }) => isBrokenJson(json)),
      tail: (appended) => [
        ...(appended ? [this.#chunk({ content: appended }, null)] : []),
        this.#chunk({}, finish),
        ...(this.#usage.usage ? [frameOf({ ...this.#envelope, choices: [], ...this.#usage })] : []),
        { data: '[DONE]' },
      ],
    };
  }

  /** Servers differ in how they number calls, so the part is passed on with the number under which it was recorded. */
  #addToCall(part: JsonObject): JsonObject {
    const id = stringOf(part.id);
    const name = stringOf(valueAt(part, 'function', 'name'));
    const args = valueAt(part, 'function', 'arguments') ?? '';
    const json = typeof args === 'string' ? args : JSON.stringify(args);
    const continued = this.#calls.findLast(
      (call) => (part.index ?? call.index) === call.index && (!id || !name || id === call.id),
    );
    const call = continued ?? { index: part.index, id: id || `call_${crypto.randomUUID()}`, name: '', json: '' };
    if (!continued) this.#calls.push(call);
    const newName = call.name ? undefined : name;
    call.name ||= name;
    call.json += json;
    return {
      ...part,
      index: this.#calls.indexOf(call),
      id: continued ? undefined : call.id,
      function: { name: newName, arguments: json },
    };
  }

  #chunk(delta: JsonObject, finish: string | null): Frame {
    return frameOf({ ...this.#envelope, choices: [{ index: 0, delta, finish_reason: finish }] });
  }
}
