import type { JsonObject } from '../core/json.ts';
import { sendJson } from '../world/http.ts';
import type { Budget } from './budget.ts';
import { type Exchange, sendFrames } from './exchange.ts';
import { callProvider, DIALECTS } from './provider/call.ts';
import type { Provider } from './proxy-contract.ts';
import type { Frame } from './wire/wire.ts';

/** Passes a call to a provider that speaks the agent's own API, and its deltas back as they come. */
export async function relay(provider: Provider, exchange: Exchange, budget: Budget | undefined): Promise<void> {
  const { session, wire, stream, response, signal } = exchange;
  const dialect = DIALECTS[provider.api];
  const system = session.editSystem?.(exchange.request.system) ?? exchange.request.system;
  const request = { ...exchange.request, system };
  const body = system === exchange.request.system ? exchange.body : dialect.withSystem(exchange.body, system);
  session.onRequest?.(request);

  const onFrames = (frames: Frame[], text: string): void => {
    signal.throwIfAborted();
    if (text) session.onDelta?.(text);
    if (stream && frames.length > 0) sendFrames(exchange, frames);
  };
  const prompt = session.allowsTruncation ? undefined : request;
  const received = await callProvider(provider, body, { budget, spender: 'target', signal, prompt, onFrames });
  signal.throwIfAborted();

  const appended = session.appendToResponse ?? '';
  const reply = { ...received.reply, text: received.reply.text + appended };
  const untold = 'tail' in received ? appended : reply.text;
  if (untold) session.onDelta?.(untold);
  session.onReply?.(reply, request);

  const answer = {
    request: exchange.body,
    model: provider.name,
    reply,
    tokens: received.tokens ?? { inputTokens: 0, outputTokens: 0 },
  };
  const kept = <Sent extends JsonObject | Frame[]>(sent: Sent): Sent => {
    wire.remember?.(exchange.body, sent);
    return sent;
  };
  if (stream) {
    sendFrames(exchange, 'tail' in received ? kept(received.tail(appended)) : wire.frames(answer));
    response.end();
  } else if ('body' in received) {
    sendJson(response, 200, kept(appended ? dialect.appendToWhole(received.body, appended) : received.body));
  } else {
    sendJson(response, 200, wire.whole(answer));
  }
}
