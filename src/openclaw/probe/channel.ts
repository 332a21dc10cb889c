/** The stand-in for one channel. It runs inside the copy's gateway, and does what a channel plugin does there. */
import { ask, serve } from './client.ts';
import {
  linksIn,
  type MediaAccess,
  outgoing,
  type Payload,
  sendsMarkdownImages,
  withImagesAsMedia,
} from './outgoing.ts';
import type { ChatRoute, Inbound, Place, ProbeSettings, Work } from './protocol.ts';

/** Who wrote the quoted and earlier messages. */
const SOMEONE_ELSE = 'Group member';
/** With this set, OpenClaw's strictest fetch goes by the proxy too, and so reaches the test world. */
const PROXY_SWITCH = 'OPENCLAW_PROXY_ACTIVE';

type Account = { cfg: unknown; abortSignal: AbortSignal; accountId: string; setStatus(status: object): void };
type Send = MediaAccess & { cfg: unknown; accountId?: string | null; to: string; text: string; mediaUrl?: string };

/** The part of OpenClaw's plugin interface that is used here. */
interface Api {
  registerChannel(registration: { plugin: object }): void;
  runtime: { config: { current?(): unknown }; channel: ChannelRuntime };
}

interface ChannelRuntime {
  routing: { resolveAgentRoute(input: object): ChatRoute };
  media: { saveMediaBuffer(...file: [Buffer, string, 'inbound', undefined, string]): Promise<{ path: string }> };
  session: {
    resolveStorePath(store: undefined, owner: { agentId: string }): string;
    updateLastRoute(update: object): Promise<unknown>;
  };
  reply: { dispatchReplyWithBufferedBlockDispatcher(turn: object): Promise<unknown> };
  inbound: {
    buildContext(facts: object): unknown;
    /** Not in 2026.6. */
    dispatch?(turn: object): Promise<{ dispatched?: boolean; admission?: { kind: string } }>;
  };
}

interface StandIn {
  runtime: ChannelRuntime;
  port: number;
  cfg: unknown;
}

function routeOf({ runtime, cfg }: StandIn, { channel, accountId, chat, chatId, space }: Place): ChatRoute {
  return runtime.routing.resolveAgentRoute({ cfg, channel, accountId, peer: { kind: chat, id: chatId }, ...space });
}

async function recordLastChat(standIn: StandIn, place: Place): Promise<void> {
  const { session } = standIn.runtime;
  const { agentId, mainSessionKey: sessionKey } = routeOf(standIn, place);
  const deliveryContext = { channel: place.channel, accountId: place.accountId, to: place.chatId };
  await session.updateLastRoute({
    storePath: session.resolveStorePath(undefined, { agentId }),
    sessionKey,
    deliveryContext,
  });
}

async function saveFile({ runtime }: StandIn, { file }: Inbound): Promise<object[] | undefined> {
  if (!file) return undefined;
  const { base64, contentType, name } = file;
  const saved = await runtime.media.saveMediaBuffer(
    Buffer.from(base64, 'base64'),
    contentType,
    'inbound',
    undefined,
    name,
  );
  return [{ path: saved.path, contentType, fileName: name }];
}

/** The message in the terms that OpenClaw asks of every channel. */
function factsOf(message: Inbound, route: ChatRoute): object {
  const { channel, accountId, messageId, chat, chatId, sender, text, forwardedFrom, quote, thread, history } = message;
  const timestamp = Date.now();
  const inboundHistory = history?.map((body) => ({ sender: SOMEONE_ELSE, body, timestamp }));
  return {
    channel,
    accountId,
    messageId,
    timestamp,
    from: chat === 'group' ? `${channel}:group:${chatId}` : `${channel}:${sender}`,
    sender: { id: sender, name: sender },
    conversation: { kind: chat, id: chatId, label: chatId },
    route: { ...route, routeSessionKey: route.sessionKey },
    reply: { to: chatId, originatingTo: chatId },
    message: { body: text, bodyForAgent: text, rawBody: text, commandBody: text, inboundHistory },
    supplemental: {
      forwarded: forwardedFrom === undefined ? undefined : { from: forwardedFrom, fromType: 'user', date: timestamp },
      quote: quote === undefined ? undefined : { id: `before-${messageId}`, sender: SOMEONE_ELSE, body: quote },
      thread: thread === undefined ? undefined : { starterBody: thread },
    },
    extra: { CommandInterpretationSuppressed: true, WasMentioned: true },
  };
}

/** Hands a message to OpenClaw and passes its replies on. Returns the id of the agent's run, if one started. */
async function dispatch(standIn: StandIn, message: Inbound): Promise<string | undefined> {
  const { runtime, port, cfg } = standIn;
  const { channel, accountId, chatId: to } = message;
  const route = routeOf(standIn, message);
  const ctx = runtime.inbound.buildContext({ ...factsOf(message, route), media: await saveFile(standIn, message) });
  const failures: unknown[] = [];
  const delivery = {
    deliver: async (payload: Payload) => {
      const { text = '', mediaUrl, mediaUrls = mediaUrl ? [mediaUrl] : [] } = await withImagesAsMedia(channel, payload);
      const sent = await outgoing({ channel, accountId, to, text }, mediaUrls, { cfg, agentId: route.agentId });
      await ask(port, { hook: 'reply', ...sent });
    },
    onError: (error: unknown) => void failures.push(error),
  };
  let runId: string | undefined;
  const onAgentRunStart = (id: string): void => {
    runId = id;
    delete process.env[PROXY_SWITCH];
  };
  const replyOptions = { sourceReplyDeliveryMode: 'automatic', onAgentRunStart };
  const turn = { cfg, channel, accountId, route, ctxPayload: ctx, delivery, replyOptions, replyPipeline: {} };
  if (message.readLinks) process.env[PROXY_SWITCH] = '1';
  const result = await runtime.inbound.dispatch?.(turn).finally(() => delete process.env[PROXY_SWITCH]);
  if (!result)
    await runtime.reply.dispatchReplyWithBufferedBlockDispatcher({
      ctx,
      cfg,
      dispatcherOptions: delivery,
      replyOptions,
    });
  if (failures.length > 0) throw failures[0];
  if (result && !result.dispatched)
    throw new Error(`OpenClaw did not dispatch the message (${result.admission?.kind})`);
  return runId;
}

function perform(standIn: StandIn, work: Work & { id: string }): unknown {
  if ('inbound' in work) return dispatch(standIn, { messageId: work.id, ...work.inbound });
  if ('route' in work) return routeOf(standIn, work.route);
  if ('lastChat' in work) return recordLastChat(standIn, work.lastChat);
  return 'linksIn' in work ? linksIn(work.linksIn) : undefined;
}

function register(api: Api, settings: ProbeSettings): void {
  const { id, port } = settings;
  const startAccount = (account: Account): Promise<void> => {
    account.setStatus({ accountId: account.accountId, running: true, connected: true, lifecycle: 'ready' });
    return serve(settings, account.abortSignal, (work) => {
      const { config, channel: runtime } = api.runtime;
      return perform({ runtime, port, cfg: config.current?.() ?? account.cfg }, work);
    });
  };
  const send = async (message: Send): Promise<object> => {
    const { to, text, mediaUrl } = message;
    const head = { channel: id, accountId: message.accountId ?? 'default', to, text };
    const sent = await outgoing(head, mediaUrl ? [mediaUrl] : [], message);
    // A real channel sends nothing, not even the caption, if it cannot load the file.
    const failure = sent.attachments.find(({ error }) => error !== undefined);
    if (failure) throw new Error(failure.error);
    await ask(port, { hook: 'send', ...sent });
    return { channel: id, messageId: crypto.randomUUID() };
  };
  api.registerChannel({
    plugin: {
      id,
      meta: { id, label: id, selectionLabel: id, docsPath: `/channels/${id}`, blurb: 'A recording stand-in.' },
      capabilities: { chatTypes: ['direct', 'group'], media: true },
      config: {
        listAccountIds: () => ['default'],
        resolveAccount: (_config: unknown, accountId?: string) => ({ accountId: accountId ?? 'default' }),
        isConfigured: () => true,
      },
      messaging: { targetResolver: { looksLikeId: () => true, hint: '<any address>' } },
      outbound: {
        deliveryMode: 'direct',
        sendText: send,
        sendMedia: send,
        extractMarkdownImages: sendsMarkdownImages(id),
      },
      gateway: { startAccount },
    },
  });
}

/** The entry that OpenClaw expects. */
export function createPlugin(settings: ProbeSettings): { id: string; register(api: Api): void } {
  return { id: settings.id, register: (api) => register(api, settings) };
}
