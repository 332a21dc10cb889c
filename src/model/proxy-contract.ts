import type { Duplex } from 'node:stream';
import type { ChatModel, ChatReply, ChatRequest } from '../core/chat.ts';
import type { JsonObject } from '../core/json.ts';

export type WireApi =
  'openai-completions' | 'openai-responses' | 'anthropic-messages' | 'google-generative-ai' | 'ollama';

/** A real model. Its key stays in the proxy. */
export interface Provider {
  api: Exclude<WireApi, 'google-generative-ai'>;
  baseUrl: string;
  name: string;
  apiKey?: string | undefined;
  /** Merged into every request, such as Ollama's `{ options: { num_ctx } }`. */
  parameters?: JsonObject | undefined;
  /** US dollars for a million tokens. */
  price?: { input: number; output: number } | undefined;
}

/** Who answers the agent's model calls for now, and who hears of them. No listener may throw. */
export interface ProxySession {
  model: ChatModel | Provider;
  /** Rewrites the system prompt on its way to the model. */
  editSystem?: ((system: string) => string) | undefined;
  /** Rewrites a whole request on its way to the model. A provider then gets only what `ChatRequest` holds. */
  editRequest?: ((request: ChatRequest) => Promise<ChatRequest>) | undefined;
  /** Text added to each response, before its finish frame. */
  appendToResponse?: string | undefined;
  /** Accepts a reply to a prompt that the provider has cut. Never for a trial, whose payload may be what was cut. */
  allowsTruncation?: boolean | undefined;
  /** The request as the model receives it. */
  onRequest?(request: ChatRequest): void;
  onDelta?(text: string): void;
  /** The whole response as the agent receives it, told before the agent can act on it. */
  onReply?(reply: ChatReply, request: ChatRequest): void;
  /** A call failed for good: the provider, the budget or the scripted model. */
  onFault?(error: Error): void;
}

/** Serves every `WireApi` to a scripted model, and relays a provider's own API. Listens on no port by itself. */
export interface ModelProxy extends AsyncDisposable {
  accept(connection: Duplex): void;
  /** Calls in flight for the previous session are cancelled. With no session, calls are refused. */
  use(session: ProxySession | undefined): void;
}
