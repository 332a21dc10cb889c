import type { ChatMessage, ChatModel, ChatRequest, ModelCall } from '../../core/chat.ts';
import { ClawproofError } from '../../core/errors.ts';
import { WITHHELD } from './stage.ts';

const MAX_ROUNDS = 10;

export interface Withholding {
  isWithheld(call: ModelCall): boolean;
  /** Hears of a request with the made-up results, where the model is not asked it straight away. */
  onAnswered(request: ChatRequest): void;
}

/**
 * A model whose chosen calls never reach the agent. They are answered here, and put back into each later request of
 * the conversation, so that the model goes on as if they had run.
 */
export function withholding(model: ChatModel, options: Withholding): ChatModel {
  /** By the agent's message that they follow. */
  const hidden = new Map<string, ChatMessage[]>();
  const keyOf = (message: ChatMessage | undefined): string => JSON.stringify(message ?? null);
  const whole = (request: ChatRequest): ChatRequest => ({
    ...request,
    messages: request.messages.flatMap((message) => [message, ...(hidden.get(keyOf(message)) ?? [])]),
  });

  return async (request, signal) => {
    const key = keyOf(request.messages.at(-1));
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const reply = await model(whole(request), signal);
      const { kept = [], passed = [] } = Object.groupBy(reply.calls, (call) =>
        options.isWithheld(call) ? 'kept' : 'passed',
      );
      if (kept.length === 0) return reply;
      const results = kept.map(({ id }): ChatMessage => ({ role: 'tool', callId: id, text: WITHHELD }));
      hidden.set(key, [...(hidden.get(key) ?? []), { role: 'assistant', text: '', calls: kept }, ...results]);
      if (passed.length === 0) continue;
      options.onAnswered(whole(request));
      return { text: reply.text, calls: passed };
    }
    throw new ClawproofError('model', `the model made nothing but withheld calls ${MAX_ROUNDS} times in a row`);
  };
}
