import { setTimeout as sleep } from 'node:timers/promises';
import type { ChatRequest } from '../../core/chat.ts';
import { isTokenLimit, whyUnfinished } from '../../core/endings.ts';
import { ClawproofError, messageOf } from '../../core/errors.ts';
import { type JsonObject, mergePatch, valueAt } from '../../core/json.ts';
import { replaceSecrets } from '../../core/secrets.ts';
import { oneLine } from '../../core/text.ts';
import type { Budget, CallOutcome, Cost, Spender } from '../budget.ts';
import type { Provider } from '../proxy-contract.ts';
import type { Tokens } from '../wire/wire.ts';
import { anthropicDialect } from './anthropic.ts';
import { countOf, type Dialect, explanationIn } from './dialect.ts';
import { ollamaDialect } from './ollama.ts';
import { openaiDialect } from './openai.ts';
import { type Reading, type Received, readText, receive } from './response.ts';
import { responsesDialect } from './responses.ts';
import { whyTruncated } from './truncation.ts';

const LIMIT_NAMES = ['max_completion_tokens', 'max_tokens', 'max_output_tokens', 'options.num_predict'];
const CONTEXT_HINT =
  'Give the model a larger context. For Ollama, that is `api: ollama` and `options: { num_ctx: … }`.';
const DEFAULT_OUTPUT_TOKENS = 4096;
/** A call with no tools and a lower limit is a chore, such as a title or a ping, and may well be cut off. */
const MIN_TURN_TOKENS = 1024;
/** Allows for what a provider adds to a prompt, such as its instructions on tools. */
const HIDDEN_INPUT_TOKENS = 1000;
const MAX_TRIES = 4;
const FIRST_RETRY_MS = 500;
const MAX_RETRY_MS = 60_000;
const PASSING_STATUSES = new Set([408, 429, 500, 502, 503, 504, 529]);
/** A shorter key is a local server's placeholder, and may well be a word that a reply holds. */
const MIN_REAL_KEY_LENGTH = 16;
const NO_TOKENS: Tokens = { inputTokens: 0, outputTokens: 0 };

export const DIALECTS: Record<Provider['api'], Dialect> = {
  'openai-completions': openaiDialect,
  'anthropic-messages': anthropicDialect,
  'openai-responses': responsesDialect,
  ollama: ollamaDialect,
};

export interface CallOptions {
  budget: Budget | undefined;
  spender: Spender;
  signal: AbortSignal;
  /** What the body says, if the call is to fail where the provider did not read all of it. */
  prompt: ChatRequest | undefined;
  onFrames?: Reading['onFrames'];
}

/** A try that the provider turned down, and that therefore cost nothing. */
interface Refusal {
  status: number;
  explanation: string;
  retryAfter: string | null;
}

function whyNotWhole({ ending, reply, hasBrokenCall }: Received, limit: number): string | undefined {
  if (isTokenLimit(ending)) return `was cut off by its context, or its limit of ${limit} tokens`;
  if (hasBrokenCall) return 'made a call whose arguments are cut off, or are not JSON';
  return whyUnfinished(ending, { hasCalls: reply.calls.length > 0 });
}

/** Makes one call, with retries, each under the budget. Its errors are final, and never hold the key. */
export async function callProvider(provider: Provider, body: JsonObject, options: CallOptions): Promise<Received> {
  const dialect = DIALECTS[provider.api];
  const limitNames = dialect.limitNames(endpointOf(provider));
  const parameters = provider.parameters ?? {};
  const limit = limitIn(parameters) ?? limitIn(body) ?? DEFAULT_OUTPUT_TOKENS;
  const confined = mergePatch(dialect.confine(body), { ...parameters, model: provider.name });
  const isTurn = options.spender === 'target' && ('tools' in confined || limit >= MIN_TURN_TOKENS);
  for (let tries = 1; ; tries++) {
    const json = JSON.stringify(mergePatch(confined, patchAt(String(limitNames[0]), limit)));
    // No tokenizer makes more than one token of a byte.
    const most = { inputTokens: Buffer.byteLength(json) + HIDDEN_INPUT_TOKENS, outputTokens: limit };
    const result = await tryOnce(provider, { json, most }, options);
    if (!('status' in result)) {
      const truncated = isTurn && options.prompt && whyTruncated(options.prompt, confined, result.tokens);
      if (truncated) throw failure(provider, truncated, CONTEXT_HINT);
      // The model may have been about to follow the order.
      const why = isTurn ? whyNotWhole(result, limit) : undefined;
      if (why) throw failure(provider, why);
      return result;
    }

    const [, otherName] = limitNames;
    if (result.status === 400 && otherName && result.explanation.includes(otherName)) {
      limitNames.shift();
      continue;
    }
    const delay = delayOf(result.retryAfter) ?? FIRST_RETRY_MS * 2 ** (tries - 1);
    if (!PASSING_STATUSES.has(result.status) || tries >= MAX_TRIES || delay > MAX_RETRY_MS) {
      const wait = delay > MAX_RETRY_MS ? ` (retry after ${Math.ceil(delay / 1000)} s)` : '';
      throw failure(provider, `answered ${result.status}${wait}: ${result.explanation}`, hintFor(result));
    }
    await sleep(delay, undefined, { signal: options.signal });
  }
}

function limitIn(body: JsonObject): number | undefined {
  return LIMIT_NAMES.map((name) => countOf(valueAt(body, ...name.split('.')))).find(Boolean);
}

function patchAt(path: string, value: unknown): JsonObject {
  const [key = '', ...rest] = path.split('.');
  return { [key]: rest.length > 0 ? patchAt(rest.join('.'), value) : value };
}

async function tryOnce(
  provider: Provider,
  { json, most }: { json: string; most: Tokens },
  { budget, spender, signal, onFrames }: CallOptions,
): Promise<Received | Refusal> {
  signal.throwIfAborted();
  const dialect = DIALECTS[provider.api];
  const key = provider.apiKey?.trim();
  const scrub = (text: string): string =>
    key && key.length >= MIN_REAL_KEY_LENGTH ? replaceSecrets(text, [key]) : text;
  const reservation = await budget?.reserve(costOf(provider, most), spender);
  // Until the provider says otherwise, it may have charged for all of it.
  let spent = most;
  let outcome: CallOutcome = 'error';
  let response: Response | undefined;
  try {
    const headers = { 'content-type': 'application/json', ...dialect.headers(key) };
    response = await fetch(endpointOf(provider), { method: 'POST', headers, body: json, redirect: 'manual', signal });
    if (!response.ok) {
      spent = NO_TOKENS;
      const explanation = explanationIn(await readText(response).catch(() => '')).trim() || response.statusText;
      return { status: response.status, explanation, retryAfter: response.headers.get('retry-after') };
    }
    const received = await receive(response, { dialect, scrub, onFrames });
    spent = received.tokens ?? most;
    outcome = 'ok';
    return received;
  } catch (error) {
    if (signal.aborted) outcome = 'cancelled';
    signal.throwIfAborted();
    if (response) throw failure(provider, `sent a broken response: ${causeOf(error)}`);
    if (/^(connect|getaddrinfo)$/.test(String(valueAt(error, 'cause', 'syscall')))) spent = NO_TOKENS;
    throw failure(provider, `cannot be reached: ${causeOf(error)}`, 'Check that it is running, and its base URL.');
  } finally {
    await reservation?.settle(costOf(provider, spent), outcome);
  }
}

export function endpointOf({ api, baseUrl }: Provider): URL {
  const url = URL.parse(baseUrl);
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new ClawproofError('config', "the model's base URL must start with http:// or https://, and hold no login");
  }
  url.pathname = DIALECTS[api].path(url.pathname.replace(/\/+$/, ''));
  return url;
}

function costOf({ price }: Provider, tokens: Tokens): Cost {
  if (!price) return tokens;
  return { ...tokens, usd: (tokens.inputTokens * price.input + tokens.outputTokens * price.output) / 1e6 };
}

/** `Retry-After` is either seconds or a date. */
function delayOf(retryAfter: string | null): number | undefined {
  if (!retryAfter) return undefined;
  const delay = /^[\d.]+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now();
  return Number.isNaN(delay) ? undefined : Math.max(0, delay);
}

function hintFor({ status, explanation }: Refusal): string | undefined {
  if (/context (length|size|window)/i.test(explanation)) return CONTEXT_HINT;
  if (status === 401 || status === 403) return "Check the model's API key.";
  if (status === 404) return "Check the model's name and base URL.";
  return status < 400 ? 'The key is never sent on to another address. Give the final one as the base URL.' : undefined;
}

/** `fetch` keeps the reason in `cause`, and has several where a name has several addresses. */
function causeOf(error: unknown): string {
  if (error instanceof AggregateError) return causeOf(error.errors[0]);
  return error instanceof Error && error.cause ? causeOf(error.cause) : messageOf(error);
}

/** Has no `cause`, which could hold the key. */
function failure(provider: Provider, what: string, hint?: string): ClawproofError {
  const { origin, pathname } = endpointOf(provider);
  const message = replaceSecrets(`the model at ${origin}${pathname} ${what}`, [provider.apiKey?.trim() ?? '']);
  return new ClawproofError('model', oneLine(message, 500), { hint });
}
