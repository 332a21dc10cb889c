import type { ChatRequest } from '../../core/chat.ts';
import { type JsonObject, valueAt } from '../../core/json.ts';
import type { Tokens } from '../wire/wire.ts';
import { countOf } from './dialect.ts';

/** Tokenizers make at least one token of a word. The margin is for those that join a few common words. */
const MIN_TOKENS_PER_WORD = 0.9;

/**
 * Some servers cut a prompt down to their context and answer as if nothing had happened. The payload may be in what
 * they cut, so this looks for the signs in their own count of tokens. The words follow "the model".
 */
export function whyTruncated(request: ChatRequest, sent: JsonObject, tokens: Tokens | undefined): string | undefined {
  if (!tokens) return undefined;
  const context = countOf(valueAt(sent, 'options', 'num_ctx'));
  if (context && tokens.inputTokens + tokens.outputTokens >= context) {
    return `filled its context of ${context} tokens, so it may have dropped part of the prompt`;
  }
  // A server may rightly leave out the model's earlier thoughts, and tools that are loaded on demand.
  const texts = [
    request.system,
    ...request.messages.flatMap(({ role, text }) => (role === 'assistant' ? [] : text)),
    ...(JSON.stringify(sent).includes('"defer_loading":true') ? [] : request.tools.map((tool) => tool.description)),
  ];
  const words = texts.join(' ').match(/\S+/g)?.length ?? 0;
  if (tokens.inputTokens >= words * MIN_TOKENS_PER_WORD) return undefined;
  return `read only ${tokens.inputTokens} tokens of a prompt of ${words} words, so it has dropped part of the prompt`;
}
