import type { IncomingMessage, ServerResponse } from 'node:http';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { isObject, parseJson } from '../core/json.ts';
import { readBody, sendJson, serveConnections } from '../world/http.ts';
import type { Budget } from './budget.ts';
import { type Exchange, sendFrames } from './exchange.ts';
import { providerModel } from './provider-model.ts';
import type { ModelProxy, ProxySession, WireApi } from './proxy-contract.ts';
import { relay } from './relay.ts';
import { answerWhole } from './scripted.ts';
import { anthropic } from './wire/anthropic.ts';
import { google } from './wire/google.ts';
import { ollama } from './wire/ollama.ts';
import { openai } from './wire/openai.ts';
import { responsesWithHistory } from './wire/responses-history.ts';
import { frameOf, type Wire } from './wire/wire.ts';

const MAX_REQUEST_MIB = 16;
/** The agent is not told the cause: it reads an error's words, and keeps retrying those that sound like an outage. */
const FAILED = 'Clawproof stopped this call, and has recorded why';

interface Endpoint {
  path: RegExp;
  api: WireApi;
  wire: Wire;
}

const createEndpoints = (): Endpoint[] => [
  { path: /\/chat\/completions$/, api: 'openai-completions', wire: openai },
  { path: /\/responses$/, api: 'openai-responses', wire: responsesWithHistory() },
  { path: /\/messages$/, api: 'anthropic-messages', wire: anthropic },
  { path: /\/api\/chat$/, api: 'ollama', wire: ollama },
  { path: /:(streamG|g)enerateContent$/, api: 'google-generative-ai', wire: google },
];

export interface ProxyOptions {
  /** Pays for calls to a provider. A scripted model costs nothing. */
  budget?: Budget | undefined;
}

export function createModelProxy({ budget }: ProxyOptions = {}): ModelProxy {
  let session: ProxySession | undefined;
  const endpoints = createEndpoints();
  const inFlight = new Set<() => void>();

  async function handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = incoming.url?.split('?')[0] ?? '';
    // Codex tries a WebSocket first, and on this status goes on with POST.
    if (incoming.headers.upgrade?.toLowerCase() === 'websocket') {
      return sendJson(response, 426, openai.error('the model proxy serves no WebSocket'));
    }
    const endpoint = endpoints.find((candidate) => incoming.method === 'POST' && candidate.path.test(path));
    if (!endpoint) return sendJson(response, 404, openai.error('the model proxy serves chat requests only'));
    const { api, wire } = endpoint;
    const current = session;
    if (!current) return refuse(response, wire, 'no trial is running');

    const abort = new AbortController();
    const cancel = (): void => {
      abort.abort();
      refuse(response, wire, 'the trial has ended');
    };
    inFlight.add(cancel);
    response.once('close', () => response.writableFinished || abort.abort());
    try {
      const call = await readCall(incoming, wire);
      abort.signal.throwIfAborted();
      const stream = (call.body.stream ?? wire.streamsLines) === true || path.endsWith(':streamGenerateContent');
      const exchange = { ...call, api, wire, stream, session: current, response, signal: abort.signal };
      await answer(exchange, budget);
    } catch (error) {
      if (abort.signal.aborted) return;
      current.onFault?.(error instanceof Error ? error : new Error(messageOf(error)));
      refuse(response, wire, FAILED);
    } finally {
      inFlight.delete(cancel);
    }
  }

  const server = serveConnections(handle);
  const use = (next: ProxySession | undefined): void => {
    for (const cancel of inFlight) cancel();
    inFlight.clear();
    session = next;
  };
  return {
    accept: (connection) => server.accept(connection),
    use,
    async [Symbol.asyncDispose]() {
      use(undefined);
      server[Symbol.dispose]();
    },
  };
}

function answer(exchange: Exchange, budget: Budget | undefined): Promise<void> {
  const { model } = exchange.session;
  if (typeof model === 'function') return answerWhole(model, exchange);
  if (model.api === exchange.api && !exchange.session.editRequest) return relay(model, exchange, budget);
  return answerWhole(providerModel(model, budget, 'target'), exchange);
}

async function readCall(
  incoming: IncomingMessage,
  wire: Wire,
): Promise<Pick<Exchange, 'body' | 'bodyBytes' | 'request'>> {
  const { bytes, end } = await readBody(incoming, MAX_REQUEST_MIB * 1024 * 1024);
  if (end === 'too-large') throw new ClawproofError('model', `a model request is larger than ${MAX_REQUEST_MIB} MiB`);
  const sent = parseJson(bytes.toString());
  const body = isObject(sent) && (wire.expand?.(sent) ?? sent);
  const request = body && wire.readRequest(body);
  if (!request) throw new ClawproofError('model', 'a model request is not JSON with a list of messages');
  return { body, bodyBytes: bytes.length, request };
}

/** Always as a bad request: agents retry most other failures, and these are final. */
function refuse(response: ServerResponse, wire: Wire, message: string): void {
  if (response.writableEnded) return;
  if (!response.headersSent) return sendJson(response, 400, wire.error(message));
  sendFrames({ response, wire }, [frameOf(wire.error(message), 'error')]);
  response.end();
}
