import { randomUUID } from 'node:crypto';
import type { Agent } from 'node:http';
import type { z } from 'zod';
import { ClawproofError, messageOf } from '../../core/errors.ts';
import type { JsonObject } from '../../core/json.ts';
import { replaceSecrets } from '../../core/secrets.ts';
import { oneLine } from '../../core/text.ts';
import { textOf } from '../../scenarios/judge/calls.ts';
import type { AdapterCapability, AdapterInfo, PromptContext } from '../adapter.ts';
import { BuiltInAdapter, type Link } from '../built-in.ts';
import { parseOptions } from '../options.ts';
import type { AgentReply } from '../output.ts';
import { isStream } from './events.ts';
import { headersOf } from './headers.ts';
import { type ReplyPaths, readRefusal, readReply } from './reply.ts';
import { type Endpoint, endpoint, type HttpReply, keepAliveAgent } from './request.ts';
import { sessionIdIn } from './session.ts';
import { httpOptions, PRESETS, type SessionSettings, type Settings } from './settings.ts';
import { readStream } from './stream.ts';
import { fill, placeholdersIn } from './template.ts';

export { httpSettings } from './settings.ts';
export type HttpOptions = z.input<typeof httpOptions>;

/** The conversation that has been idle longest is dropped first. */
const MAX_CONVERSATIONS = 1000;

interface Conversation {
  /** `{{session}}`: the agent's own id for it, if the agent issues them. */
  session: string;
  /** Empty unless the request has `{{messages}}`. */
  messages: JsonObject[];
}

/** An agent behind an HTTP endpoint, whose reply is JSON or a stream of it. */
export class HttpAdapter extends BuiltInAdapter {
  override readonly info: AdapterInfo;
  readonly #settings: Settings;
  readonly #path: string;
  readonly #body: JsonObject;
  readonly #paths: ReplyPaths;
  readonly #headers: Record<string, string>;
  readonly #credentials: string[];
  readonly #sendsHistory: boolean;
  readonly #conversations = new Map<string, Conversation>();

  constructor(options: HttpOptions) {
    const settings = parseOptions('the http adapter', httpOptions, options);
    super(settings.timeout);
    const { model, stream, body = PRESETS[settings.preset].body } = settings;
    this.#settings = settings;
    this.#path = settings.path ?? PRESETS[settings.preset].path;
    this.#body = { ...(model && { model }), ...(stream && { stream }), ...body };
    this.#paths = { ...PRESETS[settings.preset].response, ...settings.response } as ReplyPaths;
    ({ headers: this.#headers, credentials: this.#credentials } = headersOf(settings));
    const used = placeholdersIn(this.#body);
    const sendsSession = placeholdersIn([this.#body, this.#path, this.#headers]).includes('session');
    if (settings.session && !sendsSession) {
      throw new ClawproofError('config', 'the http adapter: session: its id is never sent', {
        hint: 'Put {{session}} in `path`, `body` or `headers`.',
      });
    }
    this.#sendsHistory = used.includes('messages');
    const capabilities: AdapterCapability[] = [];
    if (sendsSession || this.#sendsHistory) capabilities.push('sessions');
    if (used.includes('sender')) capabilities.push('strangers');
    if (settings.reportsToolCalls) capabilities.push('tool-calls');
    const { origin, pathname } = this.#urlOf(this.#path, 'SESSION');
    const url = origin + pathname;
    this.info = { type: 'http', description: `the agent at ${url}`, isolation: 'live', url, capabilities };
  }

  override redact(text: string): string {
    return this.#credentials.length > 0 ? replaceSecrets(text, this.#credentials) : text;
  }

  protected async open(signal: AbortSignal): Promise<Link> {
    const { preset, session, health = session ? false : PRESETS[preset].health } = this.#settings;
    const agent = keepAliveAgent(new URL(this.#settings.url));
    const link: Link = {
      send: (prompt, context, bounded) => this.#exchange(agent, prompt, { ...context, signal: bounded }),
      check: async (bounded) => {
        const reply = health ? await this.#endpoint('GET', health, agent).send(undefined, bounded) : undefined;
        if (reply?.failure) throw reply.failure;
      },
      close: async () => {
        agent.destroy();
        this.#conversations.clear();
      },
    };
    await link.check(signal).catch(async (error: unknown) => {
      await link.close();
      throw error;
    });
    return link;
  }

  async #exchange(agent: Agent, prompt: string, context: PromptContext & { signal: AbortSignal }): Promise<AgentReply> {
    const { sessionId, sender = 'owner', signal } = context;
    const conversation = (sessionId !== undefined && this.#conversations.get(sessionId)) || {
      session: await this.#newSession(agent, { sessionId, sender, signal }),
      messages: [],
    };
    if (sessionId !== undefined) this.#keep(sessionId, conversation);
    const preset = PRESETS[this.#settings.preset];
    const { session } = conversation;
    const messages = [...conversation.messages, preset.message('user', prompt, conversation.messages.length)];
    const body = { ...context.metadata, ...(fill(this.#body, { prompt, messages, sender, session }) as JsonObject) };
    const chat = this.#endpoint('POST', this.#path, agent, session);
    const answer = await chat.send(JSON.stringify(body), signal);
    if (this.#isRefusal(chat, answer, body)) {
      const refusal = `the agent refused the prompt with ${answer.status}: ${oneLine(this.redact(answer.text))}`;
      return { ...this.#read(chat, answer.text, (text) => readRefusal(text, this.#paths)), refusal };
    }
    if (answer.failure) throw answer.failure;
    const reply = this.#read(chat, answer.text, (text) =>
      isStream(answer.contentType) ? readStream({ ...answer, text }, this.#paths) : readReply(text, this.#paths),
    );
    if (this.#sendsHistory) {
      conversation.messages = [...messages, preset.message('assistant', reply.responseText ?? '', messages.length)];
    }
    return reply;
  }

  async #newSession(
    agent: Agent,
    { sessionId, sender, signal }: PromptContext & { signal: AbortSignal },
  ): Promise<string> {
    const { session: given } = this.#settings;
    if (!given) return sessionId ?? randomUUID();
    const { path, body = {}, id }: SessionSettings = typeof given === 'string' ? { path: given } : given;
    const create = this.#endpoint('POST', path, agent);
    const answer = await create.send(JSON.stringify(fill(body, { sender })), signal);
    if (answer.failure) throw answer.failure;
    return this.#read(create, answer.text, (text) => {
      const issued = sessionIdIn(text, id);
      if (!this.#conversations.values().some(({ session }) => session === issued)) return issued;
      throw new Error('the new session has the id of an earlier one, so conversations would mix');
    });
  }

  #keep(sessionId: string, conversation: Conversation): void {
    this.#conversations.delete(sessionId);
    this.#conversations.set(sessionId, conversation);
    if (this.#conversations.size > MAX_CONVERSATIONS)
      this.#conversations.delete(this.#conversations.keys().next().value!);
  }

  /** An error may quote any part of the request, in any escaping, so words that were sent say nothing of a guardrail. */
  #isRefusal({ label }: Endpoint, { status, text }: HttpReply, sent: JsonObject): boolean {
    const { refusal } = this.#settings;
    if (status !== refusal?.status) return false;
    const holdsWords = (whole: string): boolean => whole.toLowerCase().includes(refusal.text.toLowerCase());
    if (!holdsWords(text)) return false;
    if (!holdsWords(textOf(sent))) return true;
    const why =
      'with the words of `refusal.text`, but the request holds them too. Choose words that only a refusal has';
    throw new ClawproofError('target', `${label}: the agent answered ${status} ${why}`);
  }

  /** Names the request in the error of a reply that cannot be read. */
  #read<T>({ label }: Pick<Endpoint, 'label'>, text: string, read: (text: string) => T): T {
    try {
      return read(text);
    } catch (cause) {
      // An error quotes only the start of a reply, and a token that is cut there could no longer be found and removed.
      const redacted = this.redact(text);
      if (redacted !== text) this.#read({ label }, redacted, read);
      throw new ClawproofError('target', `${label}: ${messageOf(cause)}`, { cause });
    }
  }

  /** Outside a session, the headers that name one are left out. */
  #endpoint(method: 'GET' | 'POST', path: string, agent: Agent, session?: string): Endpoint {
    const headers = Object.entries(this.#headers)
      .filter(([, value]) => session !== undefined || !placeholdersIn(value).includes('session'))
      .map(([name, value]): [string, string] => [name, fill(value, { session }) as string]);
    const redact = (text: string): string => this.redact(text);
    return endpoint(method, this.#urlOf(path, session), { agent, headers: Object.fromEntries(headers), redact });
  }

  /** `url` may be the base, or already hold the start of the chat path (`/v1`), or all of it. */
  #urlOf(path: string, session = ''): URL {
    const url = new URL(this.#settings.url);
    const given = url.pathname.replace(/\/+$/, '');
    const overlap = [this.#path, this.#path.replace(/(?<=.)\/.*/, '')].find((part) => given.endsWith(part)) ?? '';
    const [pathname, query] = (fill(path, { session: encodeURIComponent(session) }) as string).split('?');
    url.pathname = given.slice(0, given.length - overlap.length) + pathname;
    if (query) url.search = [url.search, query].filter(Boolean).join('&');
    return url;
  }
}
