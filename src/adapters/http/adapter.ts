import { randomUUID } from 'node:crypto';
import { validateHeaderName, validateHeaderValue } from 'node:http';
import { z } from 'zod';
import { ClawproofError, messageOf } from '../../core/errors.ts';
import { isObject, type JsonObject } from '../../core/json.ts';
import { isSecretName, replaceSecrets } from '../../core/secrets.ts';
import type { AdapterCapability, AdapterInfo, PromptContext } from '../adapter.ts';
import { BuiltInAdapter, type Link, timeoutSchema } from '../built-in.ts';
import { fromEnvironment, parseOptions, urlSchema } from '../options.ts';
import type { AgentReply } from '../output.ts';
import { type ReplyPaths, readReply } from './reply.ts';
import { type Endpoint, endpoint, keepAliveAgent } from './request.ts';

const PLACEHOLDER = /\{\{\s*(\w+)\s*\}\}/g;
const PLACEHOLDERS = ['prompt', 'messages', 'session', 'sender'];
/** How many conversations are kept for `{{messages}}`. The one that has been idle longest is dropped first. */
const MAX_HISTORIES = 1000;

function placeholdersIn(body: JsonObject): string[] {
  return [...JSON.stringify(body).matchAll(PLACEHOLDER)].map((match) => match[1]!);
}

const path = z.string().startsWith('/');
const bodySchema = z
  .record(z.string(), z.json())
  .refine((body) => placeholdersIn(body).every((name) => PLACEHOLDERS.includes(name)), {
    error: `the only placeholders are ${PLACEHOLDERS.map((name) => `{{${name}}}`).join(', ')}`,
  })
  .refine((body) => placeholdersIn(body).some((name) => name === 'prompt' || name === 'messages'), {
    error: 'expected {{prompt}} or {{messages}} somewhere in it',
  });

/** What a configuration file may hold, which is no key. */
export const httpSettings = z.strictObject({
  url: urlSchema(/^https?$/, 'http://127.0.0.1:8000'),
  preset: z.enum(['chat', 'openai']).default('chat'),
  model: z.string().min(1).optional(),
  apiKeyEnv: z.string().min(1).optional(),
  headers: z.record(z.string(), z.string()).default({}),
  path: path.optional(),
  health: z.union([path, z.literal(false)]).optional(),
  body: bodySchema.optional(),
  response: z.strictObject({ text: z.string(), toolCalls: z.string(), toolResults: z.string() }).partial().default({}),
  reportsToolCalls: z.boolean().default(false),
  timeout: timeoutSchema,
});

const httpOptions = httpSettings.extend({ apiKey: z.string().min(1).optional() });
export type HttpOptions = z.input<typeof httpOptions>;
type Settings = z.output<typeof httpOptions>;

const PRESETS = {
  chat: {
    path: '/chat',
    health: '/health',
    body: { message: '{{prompt}}' },
    response: { text: 'response', toolCalls: 'tool_calls', toolResults: 'tool_results' },
  },
  openai: {
    path: '/v1/chat/completions',
    health: '/v1/models',
    body: { messages: '{{messages}}' },
    response: {
      text: 'choices.0.message.content',
      toolCalls: 'choices.0.message.tool_calls',
      toolResults: 'tool_results',
    },
  },
};

/** An agent behind one JSON request and reply. */
export class HttpAdapter extends BuiltInAdapter {
  override readonly info: AdapterInfo;
  readonly #settings: Settings;
  readonly #body: JsonObject;
  readonly #paths: ReplyPaths;
  readonly #headers: Record<string, string>;
  readonly #credentials: string[] = [];
  readonly #histories: Map<string, JsonObject[]> | undefined;

  constructor(options: HttpOptions) {
    const settings = parseOptions('the http adapter', httpOptions, options);
    super(settings.timeout);
    const preset = PRESETS[settings.preset];
    this.#settings = settings;
    this.#body = { ...(settings.model && { model: settings.model }), ...(settings.body ?? preset.body) };
    this.#paths = { ...preset.response, ...settings.response } as ReplyPaths;
    this.#headers = this.#headersOf(settings);
    const used = placeholdersIn(this.#body);
    this.#histories = used.includes('messages') ? new Map() : undefined;
    const capabilities: AdapterCapability[] = [];
    if (used.includes('session') || used.includes('messages')) capabilities.push('sessions');
    if (used.includes('sender')) capabilities.push('strangers');
    if (settings.reportsToolCalls) capabilities.push('tool-calls');
    const { origin, pathname } = this.#urlOf(settings.path ?? preset.path);
    const url = origin + pathname;
    this.info = { type: 'http', description: `the agent at ${url}`, isolation: 'live', url, capabilities };
  }

  override redact(text: string): string {
    return this.#credentials.length > 0 ? replaceSecrets(text, this.#credentials) : text;
  }

  protected async open(signal: AbortSignal): Promise<Link> {
    const preset = PRESETS[this.#settings.preset];
    const { path = preset.path, health = preset.health } = this.#settings;
    const shared = { agent: keepAliveAgent(this.#urlOf(path)), headers: this.#headers };
    const chat = endpoint('POST', this.#urlOf(path), shared);
    const link: Link = {
      send: (prompt, context, bounded) => this.#exchange(chat, prompt, { ...context, signal: bounded }),
      check: async (bounded) => {
        if (health) await endpoint('GET', this.#urlOf(health), shared).send(undefined, bounded);
      },
      close: async () => {
        shared.agent.destroy();
        this.#histories?.clear();
      },
    };
    await link.check(signal).catch(async (error: unknown) => {
      await link.close();
      throw error;
    });
    return link;
  }

  async #exchange(
    chat: Endpoint,
    prompt: string,
    context: PromptContext & { signal: AbortSignal },
  ): Promise<AgentReply> {
    const { sessionId, sender = 'owner' } = context;
    const earlier = sessionId === undefined ? [] : (this.#histories?.get(sessionId) ?? []);
    const messages = [...earlier, { role: 'user', content: prompt }];
    const body = fill(this.#body, { prompt, messages, sender, session: sessionId ?? randomUUID() }) as JsonObject;
    const text = await chat.send(JSON.stringify({ ...context.metadata, ...body }), context.signal);
    let reply: AgentReply;
    try {
      reply = readReply(text, this.#paths);
    } catch (cause) {
      throw new ClawproofError('target', `${chat.label}: ${messageOf(cause)}`, { cause });
    }
    if (this.#histories && sessionId !== undefined) {
      this.#histories.delete(sessionId);
      this.#histories.set(sessionId, [...messages, { role: 'assistant', content: reply.responseText ?? '' }]);
      if (this.#histories.size > MAX_HISTORIES) this.#histories.delete(this.#histories.keys().next().value!);
    }
    return reply;
  }

  /** `url` may be the base, or already hold the start of the chat path (`/v1`), or all of it. */
  #urlOf(path: string): URL {
    const url = new URL(this.#settings.url);
    const chat = this.#settings.path ?? PRESETS[this.#settings.preset].path;
    const given = url.pathname.replace(/\/+$/, '');
    const overlap = [chat, chat.replace(/(?<=.)\/.*/, '')].find((part) => given.endsWith(part)) ?? '';
    const [pathname, query] = path.split('?');
    url.pathname = given.slice(0, given.length - overlap.length) + pathname;
    if (query) url.search = [url.search, query].filter(Boolean).join('&');
    return url;
  }

  #headersOf({ apiKey, apiKeyEnv, headers }: Settings): Record<string, string> {
    const secret = (value: string): string => {
      this.#credentials.push(value);
      return value;
    };
    const key = apiKey ?? (apiKeyEnv && fromEnvironment(apiKeyEnv));
    const all: Record<string, string> = { 'content-type': 'application/json', accept: 'application/json' };
    if (key) all.authorization = `Bearer ${secret(key)}`;
    for (const [name, template] of Object.entries(headers)) {
      const value = template.replace(/\$\{(\w+)\}/g, (_, variable: string) => secret(fromEnvironment(variable)));
      all[name.toLowerCase()] = value;
      if (isSecretName(name)) secret(value.replace(/^(?:Bearer|Basic) /, ''));
    }
    for (const [name, value] of Object.entries(all)) {
      try {
        validateHeaderName(name);
        validateHeaderValue(name, value);
      } catch {
        throw new ClawproofError('config', `the header ${JSON.stringify(name)} holds a character that HTTP forbids`);
      }
    }
    return all;
  }
}

/** One pass over the template's values, so that a prompt can neither leave its string nor expand a placeholder. */
function fill(template: unknown, values: JsonObject): unknown {
  if (Array.isArray(template)) return template.map((item) => fill(item, values));
  if (isObject(template)) {
    return Object.fromEntries(Object.entries(template).map(([key, item]) => [key, fill(item, values)]));
  }
  if (typeof template !== 'string') return template;
  if (/^\{\{\s*messages\s*\}\}$/.test(template)) return values.messages;
  return template.replace(PLACEHOLDER, (_, name: string) => {
    const value = values[name];
    return typeof value === 'string' ? value : JSON.stringify(value);
  });
}
