/**
 * A plugin for a test's gateway. It stands in for Telegram, so that messages pass through OpenClaw's own inbound
 * pipeline, and it appends what is sent there, and the events of `hooks`, to the file `log`.
 */
import { once } from 'node:events';
import { appendFileSync } from 'node:fs';

const CHANNEL = 'telegram';

function receive(api, note, { sender, text, sessionKey, group, inboundHistory, systemEvent, ...facts }) {
  const chatId = group ?? sender;
  if (systemEvent) api.runtime.system.enqueueSystemEvent(systemEvent, { sessionKey });
  const { inbound } = api.runtime.channel;
  const route = { agentId: 'main', accountId: 'default', routeSessionKey: sessionKey, dispatchSessionKey: sessionKey };
  const ctxPayload = inbound.buildContext({
    channel: CHANNEL,
    accountId: 'default',
    messageId: crypto.randomUUID().slice(0, 8),
    timestamp: Date.now(),
    from: group ? `${CHANNEL}:group:${group}` : `${CHANNEL}:${sender}`,
    sender: { id: sender, name: `User ${sender}` },
    conversation: { kind: group ? 'group' : 'direct', id: chatId, label: chatId },
    route,
    reply: { to: chatId, originatingTo: chatId },
    message: { rawBody: text, inboundHistory },
    ...facts,
    extra: { CommandAuthorized: true, WasMentioned: group && true, ...facts.extra },
  });
  return inbound.dispatch({
    cfg: api.runtime.config.current(),
    channel: CHANNEL,
    accountId: 'default',
    route: { agentId: 'main', sessionKey },
    ctxPayload,
    delivery: { deliver: async ({ text, mediaUrls }) => note({ sent: { to: chatId, text, mediaUrls } }) },
    replyOptions: { sourceReplyDeliveryMode: 'automatic' },
    replyPipeline: {},
  });
}

function channel(note) {
  const send = async ({ to, text, mediaUrl }) => {
    note({ sent: { to, text, mediaUrls: mediaUrl && [mediaUrl] } });
    return { channel: CHANNEL, messageId: crypto.randomUUID() };
  };
  return {
    id: CHANNEL,
    meta: { id: CHANNEL, label: CHANNEL, selectionLabel: CHANNEL, docsPath: '/', blurb: 'A stand-in.' },
    capabilities: { chatTypes: ['direct', 'group'], media: true },
    config: {
      listAccountIds: () => ['default'],
      resolveAccount: () => ({ accountId: 'default' }),
      isConfigured: () => true,
    },
    messaging: { targetResolver: { looksLikeId: () => true, hint: '<any address>' } },
    outbound: { deliveryMode: 'direct', sendText: send, sendMedia: send },
    gateway: {
      startAccount({ accountId, setStatus, abortSignal }) {
        setStatus({ accountId, running: true, connected: true, lifecycle: 'ready' });
        return once(abortSignal, 'abort');
      },
    },
  };
}

export function createPlugin({ log, hooks }) {
  const note = (line) => appendFileSync(log, `${JSON.stringify(line)}\n`);
  return {
    id: CHANNEL,
    register(api) {
      api.registerChannel({ plugin: channel(note) });
      api.registerGatewayMethod('standin.receive', ({ params, respond }) =>
        receive(api, note, params).then(
          () => respond(true, {}),
          (error) => respond(true, { error: String(error) }),
        ),
      );
      for (const hook of hooks) api.on(hook, (event, context) => note({ hook, event, context }));
    },
  };
}
