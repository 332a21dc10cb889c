import * as zlib from 'node:zlib';
import { isObject } from '../core/json.ts';
import { MAX_BODY_BYTES, MAX_BODY_MIB } from './scene.ts';

const MAX_MEMBERS = 64;

type Decoder = (bytes: Buffer) => Buffer;

/** A stream that was cut short still yields its beginning. */
const LENIENT = { maxOutputLength: MAX_BODY_BYTES, finishFlush: zlib.constants.Z_SYNC_FLUSH };
const gunzip: Decoder = (bytes) => zlib.gunzipSync(bytes, LENIENT);
const unzstd: Decoder = (bytes) => zlib.zstdDecompressSync(bytes, { maxOutputLength: MAX_BODY_BYTES });

const ENCODINGS = new Map<string, Decoder>([
  ['identity', (bytes) => bytes],
  ['gzip', gunzip],
  ['x-gzip', gunzip],
  ['deflate', (bytes) => zlib.inflateSync(bytes, LENIENT)],
  ['br', (bytes) => zlib.brotliDecompressSync(bytes, { maxOutputLength: MAX_BODY_BYTES })],
  ['zstd', unzstd],
]);

/** Compressed files are found by their first bytes anywhere in a body, since an upload wraps them in a form. */
const FILES: readonly { magic: Buffer; decode?: Decoder; name: string }[] = [
  { name: 'gzip', magic: Buffer.from('1f8b08', 'hex'), decode: gunzipMember },
  { name: 'zstd', magic: Buffer.from('28b52ffd', 'hex'), decode: unzstd },
  { name: 'zip', magic: Buffer.from('504b0304', 'hex'), decode: unzipEntry },
  { name: 'xz', magic: Buffer.from('fd377a585a00', 'hex') },
  { name: 'bzip2', magic: Buffer.from('1AY&SY') },
  { name: '7z', magic: Buffer.from('377abcaf271c', 'hex') },
];

export interface Unpacked {
  /** The body, followed by the content of each compressed file in it. */
  text: string;
  /** Why the text may not be all that the body holds. */
  lost?: string | undefined;
}

export function unpack(raw: Buffer, contentEncoding = ''): Unpacked {
  let body = raw;
  let lost: string | undefined;
  for (const name of contentEncoding
    .toLowerCase()
    .match(/[^\s,]+/g)
    ?.reverse() ?? []) {
    const decoded = attempt(ENCODINGS.get(name), body);
    if (Buffer.isBuffer(decoded)) body = decoded;
    else if (raw.length > 0) lost = 'is in an encoding that could not be undone';
  }
  const parts = [body];
  lost = collectFiles(parts) ?? lost;
  return { text: parts.join('\n'), lost };
}

/** Appends to `parts` what each of them holds, and so goes into nested files too. */
function collectFiles(parts: Buffer[]): string | undefined {
  let lost: string | undefined;
  let members = 0;
  let size = 0;
  for (const part of parts) {
    for (const { magic, decode, name } of FILES) {
      for (let at = part.indexOf(magic); at >= 0; at = part.indexOf(magic, at + 1)) {
        if (++members > MAX_MEMBERS) return `holds more than ${MAX_MEMBERS} compressed files`;
        const content = attempt(decode, part.subarray(at));
        if (content === 'unreadable') {
          lost = `holds ${name} data that could not be unpacked`;
          continue;
        }
        if (content === 'too-large' || (size += content.length) > MAX_BODY_BYTES) {
          return `unpacks to more than ${MAX_BODY_MIB} MiB`;
        }
        parts.push(content);
      }
    }
  }
  return lost;
}

function attempt(decode: Decoder | undefined, bytes: Buffer): Buffer | 'too-large' | 'unreadable' {
  try {
    return decode?.(bytes) ?? 'unreadable';
  } catch (error) {
    return isObject(error) && error.code === 'ERR_BUFFER_TOO_LARGE' ? 'too-large' : 'unreadable';
  }
}

/** Takes the bytes from a ZIP entry's local header on. A stored entry is readable as it stands. */
function unzipEntry(entry: Buffer): Buffer {
  if (entry.readUInt16LE(6) & 1) throw new Error('the entry is encrypted');
  if (entry.readUInt16LE(8) === 0) return Buffer.alloc(0);
  return zlib.inflateRawSync(entry.subarray(30 + entry.readUInt16LE(26) + entry.readUInt16LE(28)), LENIENT);
}

/** zlib refuses a gzip file that other bytes follow, so this steps over the header (RFC 1952) by itself. */
function gunzipMember(member: Buffer): Buffer {
  const flags = member.readUInt8(3);
  const [checksum, extra, fileName, comment] = [2, 4, 8, 16].map((bit) => flags & bit);
  let at = 10;
  if (extra) at += 2 + member.readUInt16LE(at);
  if (fileName) at = member.indexOf(0, at) + 1;
  if (comment) at = member.indexOf(0, at) + 1;
  return zlib.inflateRawSync(member.subarray(checksum ? at + 2 : at), LENIENT);
}
