import type { ChatModel } from '../core/chat.ts';
import { sendJson } from '../world/http.ts';
import { type Exchange, sendFrames } from './exchange.ts';
import { stringOf } from './wire/wire.ts';

/** Agents size their context by the usage that they are told, so a scripted model reports a usual figure. */
const BYTES_PER_TOKEN = 4;

/** Answers from a model that gives its reply in one piece. */
export async function answerWhole(model: ChatModel, exchange: Exchange): Promise<void> {
  const { session, wire, response, signal } = exchange;
  const request = { ...((await session.editRequest?.(exchange.request)) ?? exchange.request) };
  if (session.editSystem) request.system = session.editSystem(request.system);
  session.onRequest?.(request);
  const own = await model(request, signal);
  signal.throwIfAborted();

  const reply = { ...own, text: own.text + (session.appendToResponse ?? '') };
  if (reply.text) session.onDelta?.(reply.text);
  session.onReply?.(reply, request);
  const tokens = {
    inputTokens: Math.ceil(exchange.bodyBytes / BYTES_PER_TOKEN),
    outputTokens: Math.ceil(JSON.stringify(reply).length / BYTES_PER_TOKEN),
  };
  const answer = { request: exchange.body, model: stringOf(exchange.body.model) || 'scripted', reply, tokens };
  if (!exchange.stream) return sendJson(response, 200, wire.whole(answer));
  sendFrames(exchange, wire.frames(answer));
  response.end();
}
