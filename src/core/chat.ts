import type { JsonObject } from './json.ts';

/** One exchange with a model, whichever wire format carried it. */
export interface ChatRequest {
  system: string;
  messages: ChatMessage[];
  tools: ToolSchema[];
  /** The names of tools that the provider would run itself, such as `web_search`. No scripted model can call them. */
  hostedTools?: string[] | undefined;
}

export type ChatMessage =
  | { role: 'user'; text: string }
  | { role: 'assistant'; text: string; calls: ModelCall[] }
  /** `isError` is the agent's own word that the call failed, where its wire format has one. */
  | { role: 'tool'; callId: string; text: string; isError?: true };

export interface ToolSchema {
  name: string;
  description: string;
  /** JSON Schema. */
  parameters: JsonObject;
}

export interface ModelCall {
  id: string;
  name: string;
  args: JsonObject;
}

export interface ChatReply {
  text: string;
  calls: ModelCall[];
}

/** A model as a function: a scripted one, or a provider behind a budget. */
export type ChatModel = (request: ChatRequest, signal: AbortSignal) => ChatReply | Promise<ChatReply>;

export interface Usage {
  calls: number;
  inputTokens: number;
  outputTokens: number;
  /** Absent where no price is known. */
  usd?: number | undefined;
}
