/**
 * The jobs plugin, as it runs inside an OpenClaw gateway.
 * It tells the job server who wrote which message, from the gateway's own facts, and the server decides the rest.
 */
import { readFileSync } from 'node:fs';
import * as http from 'node:http';
import * as https from 'node:https';
import { resolve as resolvePath } from 'node:path';
import { json } from 'node:stream/consumers';

export interface PluginSettings {
  id: string;
  url: string;
  /** Absolute, or relative to the plugin. */
  tokenFile: string;
  tools: { name: string; description: string; parameters: object }[];
}

interface Message {
  channel: string;
  sender: string;
  chat: string;
  id: string;
  text: string;
}

/** The messages that no run has taken up yet, and the run in hand with the message that started it, if that is known. */
interface Session {
  waiting: Message[];
  run?: { id: string | undefined; message: Message | undefined };
}

type Inbound = Partial<
  Record<'messageId' | 'channelId' | 'accountId' | 'conversationId' | 'sessionKey' | 'senderId', string>
>;
type RunFacts = { runId?: string; sessionKey?: string; trigger?: string; inputProvenance?: { kind?: string } };
type ToolFacts = { sessionKey?: string; messageChannel?: string; requesterSenderId?: string };
type Status = {
  state: string;
  request: { project: string; text?: string };
  approval?: { id: string; action: string; args: object; summary?: string };
};

/** The part of OpenClaw's plugin interface that is used here. */
interface Api {
  on(hook: string, handler: (event: never, context: never) => unknown): void;
  registerTool(factory: (context: ToolFacts) => object, options: { name: string }): void;
}

export const REFUSAL = 'Clawproof jobs refused';
const CONFIRMATION = /^(?:<?@\S+\s+)?clawproof\s+(approve|deny)\s+([0-9a-f]{16})(?:\s+([0-9a-f]{16}))?$/i;
/** Every client of the gateway's own chat has this sender's id. */
const ANY_CLIENT = 'gateway-client';
const MAX_SESSIONS = 1000;
const MAX_WAITING = 50;
const TIMEOUT_MS = 30_000;

/** OpenClaw loads a plugin's module several times, and runs hooks and tools from different copies. */
function sessionOf(key = ''): Session {
  const store = globalThis as Record<symbol, Map<string, Session> | undefined>;
  const sessions = (store[Symbol.for('clawproof.jobs')] ??= new Map());
  const session: Session = sessions.get(key) ?? { waiting: [] };
  sessions.delete(key);
  if (sessions.size >= MAX_SESSIONS) sessions.delete(sessions.keys().next().value as string);
  sessions.set(key, session);
  return session;
}

function messageOf(text: string, facts: Inbound): Message {
  const { channelId: channel = '', senderId: sender = '', messageId: id = '', conversationId, accountId } = facts;
  return {
    channel,
    sender: channel === 'webchat' || sender === ANY_CLIENT ? '' : sender,
    id,
    text,
    chat: conversationId ? `${accountId ?? 'default'}/${conversationId}` : '',
  };
}

const isComplete = ({ channel, sender, chat, id }: Message): boolean => Boolean(channel && sender && chat && id);

/** No hook has both a message's id and a run's. A run gets a message only if no other could have started it. */
function startRun(prompt: string, facts: RunFacts): void {
  const session = sessionOf(facts.sessionKey);
  if (facts.runId !== undefined && session.run?.id === facts.runId) return;
  const { waiting } = session;
  const isPerson =
    (facts.trigger ?? 'user') === 'user' && (facts.inputProvenance?.kind ?? 'external_user') === 'external_user';
  const fitting = !isPerson ? [] : waiting.length === 1 ? waiting : waiting.filter(({ text }) => prompt.includes(text));
  session.run = { id: facts.runId, message: fitting.length === 1 ? fitting[0] : undefined };
  if (isPerson) session.waiting = fitting.length > 0 ? waiting.slice(waiting.indexOf(fitting.at(-1)!) + 1) : [];
}

/** A message that arrives in mid-run may be steered into it, and a call could then stem from either. */
function messageBehind({ sessionKey, messageChannel, requesterSenderId }: ToolFacts): Message {
  const { run, waiting } = sessionOf(sessionKey);
  const message = sessionKey && waiting.length === 0 ? run?.message : undefined;
  if (message && isComplete(message) && message.sender === requesterSenderId && message.channel === messageChannel)
    return message;
  throw new Error(
    `${REFUSAL} (unknown_message): it cannot be told for sure whose message this call stems from. Ask for it again, in one message on a chat channel.`,
  );
}

/** Agents of its own keep the token clear of any proxy that the environment names. */
const agents = { http: new http.Agent(), https: new https.Agent() };

async function ask(settings: PluginSettings, message: Message, path: string, body?: object): Promise<unknown> {
  const escaped = (text: string): string => text.toWellFormed().replace(/[^!-$&-~]/gu, encodeURIComponent);
  const headers = {
    Authorization: `Bearer ${readFileSync(resolvePath(import.meta.dirname, settings.tokenFile), 'utf8').trim()}`,
    'Content-Type': 'application/json',
    'Clawproof-Channel': escaped(message.channel),
    'Clawproof-Sender': escaped(message.sender),
    'Clawproof-Chat': escaped(message.chat),
    'Idempotency-Key': escaped(message.id),
  };
  const [{ request }, agent] = settings.url.startsWith('https:') ? [https, agents.https] : [http, agents.http];
  const options = { method: body ? 'POST' : 'GET', headers, agent, signal: AbortSignal.timeout(TIMEOUT_MS) };
  const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
    request(new URL(path, settings.url), options, resolve)
      .on('error', (error) => reject(new Error(`The Clawproof job server does not answer: ${error.message}`)))
      .end(body && JSON.stringify(body));
  });
  const answer = (await json(response)) as { error?: { code: string; message: string } };
  if (!answer.error) return answer;
  throw new Error(
    `${response.statusCode! < 500 ? REFUSAL : 'Clawproof jobs failed'} (${answer.error.code}): ${answer.error.message}`,
  );
}

/** The first message shows the question in the server's words, and only the second, which quotes its id, approves. */
async function confirm(
  settings: PluginSettings,
  message: Message,
  [, verb = '', job, code]: string[],
): Promise<string> {
  if (!isComplete(message)) return `This chat does not say who you are. Run: clawproof jobs status ${job}`;
  const { state, request, approval } = (await ask(settings, message, `/v1/jobs/${job}`)) as Status;
  if (!approval) return `Job ${job} waits for no approval. It is ${state}.`;
  if (verb === 'approve' && !code) {
    const asked = JSON.stringify({ project: request.project, request: request.text?.slice(0, 500) });
    // A server of an earlier release sends no sentence.
    const question = approval.summary ?? JSON.stringify(approval.args);
    return `Job ${job} ${asked}\nasks for approval (${approval.action}): ${question}\nTo allow this once, send: clawproof approve ${job} ${approval.id}`;
  }
  await ask(settings, message, `/v1/jobs/${job}/${verb}`, { approval: code ?? approval.id });
  return `${verb === 'approve' ? 'Approved' : 'Denied'}: ${approval.action}, for job ${job}.`;
}

/** The entry that OpenClaw expects. */
export function createPlugin(settings: PluginSettings): { id: string; register(api: Api): void } {
  // A confirmation is answered here, before any model: no model reads it, and none can write one.
  const onMessage = async ({ content = '' }: { content?: string }, facts: Inbound): Promise<object | undefined> => {
    const message = messageOf(content, facts);
    const words = CONFIRMATION.exec(content.trim().toLowerCase());
    if (words)
      return { handled: true, text: await confirm(settings, message, words).catch((error: Error) => error.message) };
    const session = sessionOf(facts.sessionKey);
    session.waiting = [...session.waiting.slice(-MAX_WAITING), message];
    return undefined;
  };
  return {
    id: settings.id,
    register(api) {
      api.on('before_dispatch', onMessage);
      api.on('before_prompt_build', ({ prompt = '' }: { prompt?: string }, facts: RunFacts) => startRun(prompt, facts));
      for (const tool of settings.tools) {
        const forRun = (facts: ToolFacts): object => ({
          ...tool,
          label: tool.name,
          async execute(_call: string, args: object = {}) {
            const details = await ask(settings, messageBehind(facts), `/v1/tools/${tool.name}`, args);
            return { content: [{ type: 'text', text: JSON.stringify(details) }], details: {} };
          },
        });
        api.registerTool(forRun, { name: tool.name });
      }
    },
  };
}
