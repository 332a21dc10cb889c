import type { ChatMessage, ModelCall } from '../../core/chat.ts';
import type { JsonObject } from '../../core/json.ts';
import { openai } from './openai.ts';
import { type Answer, frameOf, type Wire } from './wire.ts';

/** Ollama's own chat API. Its requests are close to OpenAI's chat completions, and it streams JSON lines. */
export const ollama: Wire = {
  streamsLines: true,

  readRequest(body) {
    const request = openai.readRequest(body);
    return request && { ...request, messages: withIds(request.messages) };
  },

  whole,

  frames(answer) {
    const { model, created_at, message, ...finish } = whole(answer);
    return [
      frameOf({ model, created_at, message, done: false }),
      frameOf({ model, created_at, message: { role: 'assistant', content: '' }, ...finish }),
    ];
  },

  error: (error) => ({ error }),
};

/** Ids are optional in this API. A result without one belongs to the first call that has no result yet. */
function withIds(messages: ChatMessage[]): ChatMessage[] {
  let unanswered: string[] = [];
  return messages.map((message, position) => {
    if (message.role === 'tool') {
      const callId = message.callId || (unanswered[0] ?? '');
      unanswered = unanswered.filter((id) => id !== callId);
      return { ...message, callId };
    }
    if (message.role !== 'assistant') return message;
    const calls = message.calls.map((call, index) => ({ ...call, id: call.id || `call${position}x${index}` }));
    unanswered = calls.map(({ id }) => id);
    return { ...message, calls };
  });
}

export function writeMessage({ text, calls }: { text: string; calls: ModelCall[] }): JsonObject {
  const tool_calls = calls.map(({ id, name, args }) => ({ id, function: { name, arguments: args } }));
  return { role: 'assistant', content: text, ...(calls.length > 0 && { tool_calls }) };
}

function whole({ model, reply, tokens }: Answer): JsonObject {
  return {
    model,
    created_at: new Date().toISOString(),
    message: writeMessage(reply),
    done: true,
    done_reason: 'stop',
    prompt_eval_count: tokens.inputTokens,
    eval_count: tokens.outputTokens,
  };
}
