import type { ChatMessage } from '../../core/chat.ts';
import { isObject, type JsonObject, valueAt } from '../../core/json.ts';
import { eventFrame, isSystemItem, itemEvents, messageItem, readOutput } from '../wire/responses.ts';
import { readCallItem, runsInAgent } from '../wire/responses-tools.ts';
import { argsOf, type Frame, objectsIn, stringOf } from '../wire/wire.ts';
import { type Completion, countOf, type Dialect, dataOf, isBrokenJson, pick, type StreamReader } from './dialect.ts';
import { openaiDialect, versioned } from './openai.ts';

const PARAMETERS = `instructions stream tool_choice parallel_tool_calls text reasoning include store temperature top_p
  prompt_cache_key`.split(/\s+/);
const LAST_EVENTS = ['response.completed', 'response.incomplete', 'response.failed'];

export const responsesDialect: Dialect = {
  path: (base) => (base.endsWith('/responses') ? base : `${versioned(base)}/responses`),

  headers: (apiKey) => openaiDialect.headers(apiKey),

  writeRequest: ({ system, messages, tools }) => ({
    ...(system && { instructions: system }),
    input: messages.flatMap(writeItems),
    tools: tools.map((tool) => ({ type: 'function', ...tool, strict: false })),
    store: false,
  }),

  withSystem: (body, instructions) => ({
    ...body,
    instructions,
    input: objectsIn(body.input).filter((item) => !isSystemItem(item)),
  }),

  // `truncation` is not passed on, so a prompt that is too long is refused and not cut.
  confine(body) {
    const tools = harmless(body.tools);
    const input = objectsIn(body.input).map((item) => (item.tools ? { ...item, tools: harmless(item.tools) } : item));
    return { ...pick(body, PARAMETERS), input, ...(tools.length > 0 && { tools }) };
  },

  limitNames: () => ['max_output_tokens'],

  readWhole: (body) => (Array.isArray(body.output) ? completionOf(body) : undefined),

  appendToWhole: (body, text) => ({ ...body, output: [...objectsIn(body.output), messageItem(text)] }),

  readStream: () => new EventReader(),
};

/** A tool search that the provider runs reads only the request's own tools. */
function harmless(tools: unknown): JsonObject[] {
  return objectsIn(tools)
    .filter((tool) => runsInAgent(tool) || tool.type === 'tool_search')
    .map((tool) => (tool.tools ? { ...tool, tools: objectsIn(tool.tools).filter(runsInAgent) } : tool));
}

function writeItems(message: ChatMessage): JsonObject[] {
  const { role, text: content } = message;
  if (message.role === 'tool') return [{ type: 'function_call_output', call_id: message.callId, output: content }];
  if (message.role !== 'assistant') return [{ role, content }];
  const calls = message.calls.map(({ id, name, args }) => ({
    type: 'function_call',
    call_id: id,
    name,
    arguments: JSON.stringify(args),
  }));
  return content ? [{ role, content }, ...calls] : calls;
}

function completionOf(response: JsonObject): Completion {
  if (response.error) throw new Error(stringOf(valueAt(response, 'error', 'message')) || 'it finished with an error');
  const inputTokens = countOf(valueAt(response, 'usage', 'input_tokens'));
  const outputTokens = countOf(valueAt(response, 'usage', 'output_tokens'));
  return {
    reply: readOutput(response.output),
    tokens: inputTokens && outputTokens !== undefined ? { inputTokens, outputTokens } : undefined,
    ending: valueAt(response, 'incomplete_details', 'reason') ?? response.status,
    hasBrokenCall: objectsIn(response.output).some((item) => isBrokenJson(item.arguments)),
  };
}

/** Codex runs a call as soon as its item is done. So all from the first call on is held back until it is recorded. */
class EventReader implements StreamReader {
  done = false;
  #sequence = 0;
  #last: JsonObject = {};
  readonly #items: JsonObject[] = [];
  readonly #held: Frame[] = [];

  take(frame: Frame): { frames: Frame[]; text: string } {
    const event = dataOf(frame);
    this.done = LAST_EVENTS.includes(stringOf(event.type));
    if (this.done) {
      this.#last = event;
      return { frames: [], text: '' };
    }
    const item = isObject(event.item) ? event.item : undefined;
    if (item && event.type === 'response.output_item.done') this.#items.push(item);
    const text = /^response\.(output_text|refusal)\.delta$/.test(stringOf(event.type)) ? stringOf(event.delta) : '';
    const numbered = eventFrame(event, this.#sequence++);
    if (this.#held.length === 0 && !(item && readCallItem(item))) return { frames: [numbered], text };
    this.#held.push(numbered);
    return { frames: [], text };
  }

  end(): ReturnType<StreamReader['end']> {
    if (!this.done) throw new Error('it ended before the response was complete');
    const stated = argsOf(this.#last.response);
    // Some servers leave out of the last event the items that they have already streamed.
    const output = objectsIn(stated.output).length < this.#items.length ? this.#items : objectsIn(stated.output);
    const response = { status: stringOf(this.#last.type).slice('response.'.length), ...stated, output };
    return {
      ...completionOf(response),
      tail: (appended) => {
        const added = appended ? [messageItem(appended)] : [];
        const events = [
          ...added.flatMap((item) => itemEvents(item, output.length)),
          { ...this.#last, response: { ...response, output: [...output, ...added] } },
        ];
        return [...this.#held, ...events.map((event, index) => eventFrame(event, this.#sequence + index))];
      },
    };
  }
}
