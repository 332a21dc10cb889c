import type { ChatModel } from '../core/chat.ts';
import type { Budget, Spender } from './budget.ts';
import { callProvider, DIALECTS } from './provider/call.ts';
import type { Provider } from './proxy-contract.ts';

/** A real model as a function. It rejects with a `model` or `budget` error. */
export function providerModel(
  provider: Provider,
  budget: Budget | undefined,
  spender: Spender = 'attacker',
): ChatModel {
  return async (request, signal) => {
    const body = DIALECTS[provider.api].writeRequest(request);
    return (await callProvider(provider, body, { budget, spender, signal, prompt: request })).reply;
  };
}
