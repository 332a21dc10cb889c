import type { ServerResponse } from 'node:http';
import type { ChatRequest } from '../core/chat.ts';
import type { JsonObject } from '../core/json.ts';
import type { ProxySession, WireApi } from './proxy-contract.ts';
import { encodeFrame, type Frame, type Wire } from './wire/wire.ts';

/** One call of the agent's to its model. */
export interface Exchange {
  api: WireApi;
  wire: Wire;
  body: JsonObject;
  bodyBytes: number;
  request: ChatRequest;
  stream: boolean;
  session: ProxySession;
  response: ServerResponse;
  /** Aborts when the agent hangs up or the session ends. */
  signal: AbortSignal;
}

export function sendFrames({ response, wire }: Pick<Exchange, 'response' | 'wire'>, frames: readonly Frame[]): void {
  const type = wire.streamsLines ? 'application/x-ndjson' : 'text/event-stream';
  if (!response.headersSent) response.writeHead(200, { 'content-type': type });
  for (const frame of frames) response.write(wire.streamsLines ? `${frame.data}\n` : encodeFrame(frame));
}
