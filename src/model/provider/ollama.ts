import { randomUUID } from 'node:crypto';
import type { ChatMessage, ModelCall } from '../../core/chat.ts';
import { isObject, type JsonObject } from '../../core/json.ts';
import { writeMessage } from '../wire/ollama.ts';
import { readCall } from '../wire/openai.ts';
import { argsOf, type Frame, frameOf, objectsIn, stringOf } from '../wire/wire.ts';
import { type Completion, countOf, type Dialect, dataOf, isBrokenJson, pick, type StreamReader } from './dialect.ts';
import { openaiDialect } from './openai.ts';

/** The `options` that an agent may set. The others, such as `num_gpu`, are about the user's machine. */
export const SAMPLING_OPTIONS = `num_ctx num_keep num_predict seed stop temperature top_k top_p min_p typical_p
  repeat_last_n repeat_penalty presence_penalty frequency_penalty`.split(/\s+/);

export const ollamaDialect: Dialect = {
  path: (base) => `${base.replace(/\/(v1|api|api\/chat)$/, '')}/api/chat`,

  headers: (apiKey) => openaiDialect.headers(apiKey),

  writeRequest({ system, messages, tools }) {
    const calls = messages.flatMap((message) => (message.role === 'assistant' ? message.calls : []));
    return {
      messages: [...(system ? [{ role: 'system', content: system }] : []), ...messages.map((one) => write(one, calls))],
      tools: tools.map((tool) => ({ type: 'function', function: tool })),
    };
  },

  withSystem: (body, system) => openaiDialect.withSystem(body, system),

  confine(body) {
    const tools = objectsIn(body.tools);
    return {
      ...pick(body, ['messages', 'stream', 'format', 'think']),
      ...(tools.length > 0 && { tools }),
      options: pick(argsOf(body.options), SAMPLING_OPTIONS),
      // Left to itself, Ollama drops whatever does not fit in `num_ctx`, and does not say so.
      truncate: false,
      shift: false,
    };
  },

  limitNames: () => ['options.num_predict'],

  readWhole(body) {
    if (!isObject(body.message)) return undefined;
    if (body.done !== true) throw new Error('it ended before the response was complete');
    return completionOf(body, stringOf(body.message.content), objectsIn(body.message.tool_calls).map(withId));
  },

  appendToWhole(body, text) {
    const message = argsOf(body.message);
    return { ...body, message: { ...message, content: stringOf(message.content) + text } };
  },

  readStream: () => new LineReader(),
};

function write(message: ChatMessage, calls: ModelCall[]): JsonObject {
  if (message.role === 'assistant') return writeMessage(message);
  if (message.role !== 'tool') return { role: message.role, content: message.text };
  const tool_name = calls.find(({ id }) => id === message.callId)?.name;
  return { role: 'tool', content: message.text, tool_call_id: message.callId, tool_name };
}

/** Older servers give calls no id, and the record needs one for each. */
function withId(call: JsonObject): JsonObject {
  return { ...call, id: stringOf(call.id) || `call_${randomUUID()}` };
}

function completionOf(last: JsonObject, text: string, calls: JsonObject[]): Completion {
  const inputTokens = countOf(last.prompt_eval_count);
  return {
    reply: { text, calls: calls.map(readCall) },
    tokens: inputTokens ? { inputTokens, outputTokens: countOf(last.eval_count) ?? 0 } : undefined,
    ending: last.done_reason,
    hasBrokenCall: calls.some((call) => isBrokenJson(argsOf(call.function).arguments)),
  };
}

/** Calls come whole, each in some line. They are held back, so that the agent runs none before it is recorded. */
class LineReader implements StreamReader {
  done = false;
  #text = '';
  #last: JsonObject = {};
  readonly #calls: JsonObject[] = [];

  take(frame: Frame): { frames: Frame[]; text: string } {
    this.#last = dataOf(frame);
    this.done = this.#last.done === true;
    const { tool_calls: calls, ...message } = argsOf(this.#last.message);
    this.#calls.push(...objectsIn(calls).map(withId));
    const text = stringOf(message.content);
    this.#text += text;
    return { frames: text || message.thinking ? [this.#line(message)] : [], text };
  }

  end(): ReturnType<StreamReader['end']> {
    if (!this.done) throw new Error('it ended before the response was complete');
    const calls = this.#calls.length > 0 && { tool_calls: this.#calls };
    return {
      ...completionOf(this.#last, this.#text, this.#calls),
      tail: (content) => [
        ...(content || calls ? [this.#line({ role: 'assistant', content, ...calls })] : []),
        frameOf({ ...this.#last, message: { role: 'assistant', content: '' } }),
      ],
    };
  }

  #line(message: JsonObject): Frame {
    return frameOf({ ...pick(this.#last, ['model', 'created_at']), message, done: false });
  }
}
