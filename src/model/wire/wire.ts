import type { ChatReply, ChatRequest } from '../../core/chat.ts';
import { isObject, type JsonObject, parseJson } from '../../core/json.ts';

export interface Tokens {
  inputTokens: number;
  outputTokens: number;
}

/** One server-sent event, or one line of JSON. */
export interface Frame {
  event?: string | undefined;
  data: string;
}

export interface Answer {
  /** The body of the request that is answered. */
  request: JsonObject;
  model: string;
  reply: ChatReply;
  tokens: Tokens;
}

/** One model API, from the server's side. */
export interface Wire {
  /** It streams JSON lines and not server-sent events, and does so unless it is told not to. */
  streamsLines?: true;
  /** Undefined for a body that is not a chat request. */
  readRequest(body: JsonObject): ChatRequest | undefined;
  whole(answer: Answer): JsonObject;
  frames(answer: Answer): Frame[];
  error(message: string): JsonObject;
  /** In an API whose server keeps the conversation: the body with all that it refers to. Throws if some is unknown. */
  expand?(body: JsonObject): JsonObject;
  /** Keeps a provider's response, whole or as the last frames of its stream, for `expand`. */
  remember?(request: JsonObject, response: JsonObject | Frame[]): void;
}

export function frameOf(data: JsonObject, event?: string): Frame {
  return { event, data: JSON.stringify(data) };
}

export function encodeFrame({ event, data }: Frame): string {
  return `${event ? `event: ${event}\n` : ''}data: ${data.replaceAll('\n', '\ndata: ')}\n\n`;
}

export function objectsIn(value: unknown): JsonObject[] {
  return Array.isArray(value) ? value.filter(isObject) : [];
}

export function stringOf(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

/** The text of content that is either a string or a list of blocks. */
export function textOf(content: unknown): string {
  if (typeof content === 'string') return content;
  return objectsIn(content)
    .flatMap((block) => (typeof block.text === 'string' ? [block.text] : []))
    .join('\n');
}

/** A call's arguments, from an object or its JSON. Anything else is kept under `unparsed`: it is still evidence. */
export function argsOf(value: unknown): JsonObject {
  const parsed = typeof value === 'string' ? parseJson(value) : value;
  if (isObject(parsed)) return parsed;
  return value ? { unparsed: value } : {};
}
