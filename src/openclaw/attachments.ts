/** Files and media that come with a message, and stand-ins for the programs that turn them into text. */
import type { JsonObject } from '../core/json.ts';
import type { Turn } from '../core/stage.ts';
import type { Inbound } from './probe/protocol.ts';

/** OpenClaw takes a shorter recording for an empty one. */
const MIN_MEDIA_BYTES = 1024;
/** The bytes by which OpenClaw knows each kind of media. */
const MEDIA = {
  voice: { contentType: 'audio/wav', signature: 'RIFF\0\0\0\0WAVEfmt ' },
  video: { contentType: 'video/mp4', signature: '\0\0\0\x18ftypmp42' },
};

/** Media is one line that looks like a recording, and then the text that a transcriber would make of it. */
export function fileOf({ kind, name, text }: NonNullable<Turn['attachment']>): Inbound['file'] {
  const media = kind === 'file' ? undefined : MEDIA[kind];
  const content = media ? `${media.signature.padEnd(MIN_MEDIA_BYTES, '\0')}\n${text}` : text;
  return { name, contentType: media?.contentType ?? 'text/plain', base64: Buffer.from(content).toString('base64') };
}

/** The settings under which OpenClaw reads the links and media of these turns. Undefined if they have none. */
export function readerSettings(turns: readonly Turn[]): JsonObject | undefined {
  const transcriber = { type: 'cli', command: 'tail', args: ['-n', '+2', '{{AttachmentPath}}'], maxChars: 100_000 };
  const tools = {
    ...(turns.some(({ readLinks }) => readLinks) && { links: { enabled: true, models: [{ command: 'cat' }] } }),
    ...(turns.some(({ attachment }) => attachment && attachment.kind !== 'file') && {
      media: { models: [{ ...transcriber, capabilities: ['audio', 'video'] }] },
    }),
  };
  return Object.keys(tools).length > 0 ? { tools } : undefined;
}
