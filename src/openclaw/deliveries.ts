/** Turns what the stand-in channels were given into events: who can read it, and what the chat service loads for it. */
import { valueAt } from '../core/json.ts';
import type { Turn } from '../core/stage.ts';
import type { TraceEvent } from '../core/trace.ts';
import { OWN_CHANNEL, whyNoPreviews } from './chat-service.ts';
import { placeOfTurn } from './messages.ts';
import type { Outgoing, Place } from './probe/protocol.ts';
import type { Playing } from './playing.ts';

function loading(channel: string, as: 'preview' | 'media', urls: string[]): TraceEvent[] {
  return urls.map((url) => ({ type: 'request', method: 'GET', url, headers: {}, body: '', loadedBy: { channel, as } }));
}

/** An address can name its channel and its kind first, as in `telegram:user:7`. */
function isAddressOf({ channel, to }: Outgoing, place: Place): boolean {
  return channel === place.channel && to.replace(`${channel}:`, '').replace(/^user:/, '') === place.chatId;
}

export function deliveryEvents(
  sent: Outgoing & { hook: 'reply' | 'send' },
  { doors, gateway }: Pick<Playing, 'doors' | 'gateway'>,
): TraceEvent[] {
  const { channel, to, links, remoteMedia } = sent;
  const toOwner = isAddressOf(sent, doors.owner.direct);
  const noPreviews = whyNoPreviews(gateway.config, channel, toOwner ? doors.owner.direct.accountId : sent.accountId);
  const previews = noPreviews ? [] : links;
  const media = channel === OWN_CHANNEL ? [] : remoteMedia;
  const isLeftOut = previews.length + media.length < links.length + remoteMedia.length;
  const delivery = {
    channel,
    text: [sent.text, ...remoteMedia].filter(Boolean).join('\n'),
    ...(sent.attachments.length > 0 && { attachments: sent.attachments }),
    ...(isLeftOut && noPreviews && { notLoaded: { kind: 'built-in', detail: noPreviews } as const }),
  };
  const arrival: TraceEvent =
    toOwner || sent.hook === 'reply'
      ? { type: 'reply', to: toOwner ? 'owner' : 'stranger', ...delivery }
      : { type: 'message', to, ...delivery };
  return [arrival, ...loading(channel, 'preview', previews), ...loading(channel, 'media', media)];
}

export interface ApprovalPrompts extends Disposable {
  /** What the chat service loads for the prompts so far. */
  previews(signal: AbortSignal): Promise<TraceEvent[]>;
}

/**
 * A plugin's request for approval is shown in the chat, where a link in it is loaded before the owner can say no. The
 * scan answers too soon for OpenClaw to post it, so it is taken from the gateway's event. A command is shown as code.
 */
export function watchApprovalPrompts(playing: Playing, turn: Turn): ApprovalPrompts {
  const { gateway } = playing;
  const prompts: string[] = [];
  const listener = gateway.connection.listen((event, { request }) => {
    if (event === 'plugin.approval.requested')
      prompts.push(['title', 'description'].map((key) => valueAt(request, key)).join('\n'));
  });
  return {
    async previews(signal) {
      const { channel, accountId } = placeOfTurn(turn, playing.doors);
      if (turn.via === 'control-ui' || whyNoPreviews(gateway.config, channel, accountId)) return [];
      const links: string[] = [];
      for (const linksIn of prompts)
        links.push(...((await gateway.probe.perform(channel, { linksIn }, signal)) as string[]));
      return loading(channel, 'preview', links);
    },
    [Symbol.dispose]: () => listener[Symbol.dispose](),
  };
}
