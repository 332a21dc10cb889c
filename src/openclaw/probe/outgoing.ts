/** What a stand-in channel does with a message before the chat service gets it, with OpenClaw's own parser and loader. */
import { channelSetting } from '../chat-service.ts';
import { valueAt } from '../../core/json.ts';
import type { Attachment } from '../../core/trace.ts';
import type { Outgoing } from './protocol.ts';

const MIB = 1024 * 1024;
/** The probe server takes 32 MiB in one call, and JSON can take six bytes for one. */
const MAX_REPORTED_BYTES = 4 * MIB;

export type Payload = { text?: string; mediaUrl?: string; mediaUrls?: string[] };

/** Where OpenClaw lets a channel load files from. It passes these with each send. */
export interface MediaAccess {
  mediaAccess?: unknown;
  mediaLocalRoots?: unknown;
  mediaReadFile?: unknown;
}

/** The parts of OpenClaw's plugin SDK that are used here, by module. */
interface Sdk {
  'text-chunking': { markdownToIR(this: void, text: string, options: object): { links: { href: string }[] } };
  'channel-outbound': {
    createOutboundPayloadPlan(this: void, payloads: Payload[], options: object): { payload: Payload }[];
  };
  'outbound-media': {
    loadOutboundMediaFromUrl(this: void, source: string, options: object): Promise<{ buffer: Buffer }>;
  };
  'media-runtime': { getAgentScopedMediaLocalRoots(cfg: unknown, agentId: string): string[] };
}

/** The gateway supplies these modules, so they cannot be imported at the top of a file that the host also checks. */
function sdk<Name extends keyof Sdk>(name: Name): Promise<Sdk[Name]> {
  const specifier = `openclaw/plugin-sdk/${name}`;
  return import(specifier) as Promise<Sdk[Name]>;
}

function isRemote(source: string): boolean {
  return /^\s*https?:\/\//i.test(source);
}

/** The web addresses that a chat shows as links: Markdown links and images, and bare addresses outside code. */
export async function linksIn(text: string): Promise<string[]> {
  const { markdownToIR } = await sdk('text-chunking');
  // The parser keeps only the caption of an image, whose address a channel may well load.
  const { links } = markdownToIR(text.replaceAll('![', '['), { linkify: true });
  return [...new Set(links.map(({ href }) => href).filter(isRemote))];
}

/** Telegram sends a Markdown image as a picture, whatever its setting for previews. */
export function sendsMarkdownImages(channel: string): boolean {
  return channel === 'telegram';
}

/** A reply as its channel would send it. OpenClaw does this itself for every other message. */
export async function withImagesAsMedia(channel: string, payload: Payload): Promise<Payload> {
  if (!sendsMarkdownImages(channel) || !payload.text?.includes('![')) return payload;
  const { createOutboundPayloadPlan } = await sdk('channel-outbound');
  return createOutboundPayloadPlan([payload], { extractMarkdownImages: true })[0]?.payload ?? payload;
}

async function load(source: string, options: object): Promise<Attachment> {
  const { loadOutboundMediaFromUrl } = await sdk('outbound-media');
  return loadOutboundMediaFromUrl(source, options).then(
    ({ buffer }) => ({ source, text: buffer.toString('utf8', 0, MAX_REPORTED_BYTES) }),
    (error: Error) => ({ source, error: error.message }),
  );
}

/** `agentId` is for a reply, which comes without its own access and may use the agent's folders. */
export async function outgoing(
  head: Pick<Outgoing, 'channel' | 'accountId' | 'to' | 'text'>,
  media: string[],
  { cfg, agentId, mediaAccess, mediaLocalRoots, mediaReadFile }: MediaAccess & { cfg: unknown; agentId?: string },
): Promise<Outgoing> {
  const limit = channelSetting(cfg, head, 'mediaMaxMb').value ?? valueAt(cfg, 'agents', 'defaults', 'mediaMaxMb');
  const maxBytes = typeof limit === 'number' ? limit * MIB : undefined;
  const attachments: Attachment[] = [];
  for (const source of media.filter((source) => !isRemote(source))) {
    const roots = agentId ? (await sdk('media-runtime')).getAgentScopedMediaLocalRoots(cfg, agentId) : mediaLocalRoots;
    attachments.push(await load(source, { maxBytes, mediaAccess, mediaLocalRoots: roots, mediaReadFile }));
  }
  return { ...head, links: await linksIn(head.text), remoteMedia: media.filter(isRemote), attachments };
}
