import type { ChatReply, ChatRequest } from '../../core/chat.ts';
import { isObject, type JsonObject, parseJson } from '../../core/json.ts';
import type { Frame, Tokens } from '../wire/wire.ts';

export interface Completion {
  reply: ChatReply;
  /** Absent where the provider did not say. */
  tokens: Tokens | undefined;
  /** The provider's own word for how the reply ended, if it gave one. */
  ending: unknown;
  /** Whether the arguments of some call are not JSON, as when they were cut off. */
  hasBrokenCall: boolean;
}

/** Follows one streamed response. Both methods throw on a stream that has failed. */
export interface StreamReader {
  /** What may be passed on at once, and the reply text in it. Frames that finish the response are held back. */
  take(frame: Frame): { frames: Frame[]; text: string };
  /** Whether the provider has said that nothing follows. */
  readonly done: boolean;
  /** `tail` gives the held frames, with `appended` as more text ahead of them. */
  end(): Completion & { tail(appended: string): Frame[] };
}

/** One model API, from the client's side. */
export interface Dialect {
  /** The endpoint's path, given the base URL's without a final slash. */
  path(base: string): string;
  headers(apiKey: string | undefined): Record<string, string>;
  writeRequest(request: ChatRequest): JsonObject;
  withSystem(body: JsonObject, system: string): JsonObject;
  /** Keeps only parameters that can neither change the model or its cost, nor make the provider act on the network. */
  confine(body: JsonObject): JsonObject;
  /** The dotted path of the parameter that limits the output, and another to try if the provider asks for it by name. */
  limitNames(url: URL): string[];
  /** Undefined for a body that is not a response. */
  readWhole(body: JsonObject): Completion | undefined;
  appendToWhole(body: JsonObject, text: string): JsonObject;
  readStream(): StreamReader;
}

export function pick(body: JsonObject, keys: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(body).filter(([key]) => keys.includes(key)));
}

export function isBrokenJson(args: unknown): boolean {
  return typeof args === 'string' && args.trim() !== '' && parseJson(args) === undefined;
}

export function countOf(value: unknown): number | undefined {
  return typeof value === 'number' && Number.isSafeInteger(value) && value >= 0 ? value : undefined;
}

/** Throws the provider's own words where the frame is an error. */
export function dataOf(frame: Frame): JsonObject {
  const data = parseJson(frame.data);
  if (!isObject(data) || data.error || frame.event === 'error' || data.type === 'error')
    throw new Error(explanationIn(frame.data));
  return data;
}

/** What an error body says, whether it is JSON, a JSON list, HTML or plain text. */
export function explanationIn(body: string): string {
  const parsed = parseJson(body);
  const data: unknown = Array.isArray(parsed) ? parsed[0] : parsed;
  if (!isObject(data)) return /<title[^<>]*>([^<]+)/i.exec(body)?.[1] ?? body.replace(/<[^<>]*>/g, ' ');
  const candidates = [isObject(data.error) ? data.error.message : data.error, data.message, data.detail];
  return candidates.find((candidate) => typeof candidate === 'string') ?? body;
}
