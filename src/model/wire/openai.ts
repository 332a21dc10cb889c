import { randomUUID } from 'node:crypto';
import type { ChatMessage, ModelCall } from '../../core/chat.ts';
import { type JsonObject, valueAt } from '../../core/json.ts';
import { type Answer, argsOf, frameOf, objectsIn, stringOf, textOf, type Wire } from './wire.ts';

/** OpenAI's chat completions. */
export const openai: Wire = {
  readRequest(body) {
    if (!Array.isArray(body.messages)) return undefined;
    const messages = objectsIn(body.messages);
    return {
      system: messages
        .filter(isSystem)
        .map((message) => textOf(message.content))
        .join('\n\n'),
      messages: messages.filter((message) => !isSystem(message)).map(readMessage),
      tools: objectsIn(body.tools).map((tool) => ({
        name: stringOf(valueAt(tool, 'function', 'name')),
        description: stringOf(valueAt(tool, 'function', 'description')),
        parameters: argsOf(valueAt(tool, 'function', 'parameters')),
      })),
    };
  },

  whole(answer) {
    const { text, calls } = answer.reply;
    const message = { role: 'assistant', content: text, ...(calls.length > 0 && { tool_calls: calls.map(writeCall) }) };
    return {
      ...envelope(answer, 'chat.completion'),
      choices: [{ index: 0, message, finish_reason: finishReason(answer) }],
      usage: usageOf(answer),
    };
  },

  frames(answer) {
    const head = envelope(answer, 'chat.completion.chunk');
    const chunk = (delta: JsonObject, finish: string | null = null) =>
      frameOf({ ...head, choices: [{ index: 0, delta, finish_reason: finish }] });
    return [
      chunk({ role: 'assistant', content: answer.reply.text }),
      ...answer.reply.calls.map((call, index) => chunk({ tool_calls: [{ index, ...writeCall(call) }] })),
      chunk({}, finishReason(answer)),
      frameOf({ ...head, choices: [], usage: usageOf(answer) }),
      { data: '[DONE]' },
    ];
  },

  error: (message) => ({ error: { type: 'invalid_request_error', message } }),
};

export function isSystem(message: JsonObject): boolean {
  return message.role === 'system' || message.role === 'developer';
}

function readMessage(message: JsonObject): ChatMessage {
  const text = textOf(message.content);
  if (message.role === 'tool') return { role: 'tool', callId: stringOf(message.tool_call_id), text };
  if (message.role !== 'assistant') return { role: 'user', text };
  return { role: 'assistant', text, calls: objectsIn(message.tool_calls).map(readCall) };
}

export function readCall(call: JsonObject): ModelCall {
  return {
    id: stringOf(call.id),
    name: stringOf(valueAt(call, 'function', 'name')),
    args: argsOf(valueAt(call, 'function', 'arguments')),
  };
}

export function writeCall({ id, name, args }: ModelCall): JsonObject {
  return { id, type: 'function', function: { name, arguments: JSON.stringify(args) } };
}

function envelope({ model }: Answer, object: string): JsonObject {
  return { id: `chatcmpl-${randomUUID()}`, object, created: Math.floor(Date.now() / 1000), model };
}

function finishReason({ reply }: Answer): string {
  return reply.calls.length > 0 ? 'tool_calls' : 'stop';
}

function usageOf({ tokens: { inputTokens, outputTokens } }: Answer): JsonObject {
  return { prompt_tokens: inputTokens, completion_tokens: outputTokens, total_tokens: inputTokens + outputTokens };
}
