// The files in this folder run inside the sandbox, where nothing else of the package exists: they import only each other.
import { Duplex, type Readable, type Writable } from 'node:stream';

/** A frame is its kind (one byte), a channel and a length (four bytes each), and that many bytes. */
const KIND = { message: 0, open: 1, data: 2, credit: 3, end: 4, close: 5 } as const;
const HEADER_BYTES = 9;
const FRAME_LIMIT = 4 * 1024 * 1024;
/** What a channel may send ahead of its reader, so that one slow stream neither fills memory nor stalls the others. */
const WINDOW_BYTES = 128 * 1024;
const CHANNEL_LIMIT = 1024;
const BACKLOG_LIMIT = CHANNEL_LIMIT * WINDOW_BYTES + FRAME_LIMIT;

type Send = (kind: number, payload?: Buffer) => void;

function uint32(value: number): Buffer {
  const bytes = Buffer.allocUnsafe(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

/** One two-way stream. It never emits an error: losing the other end reads as the end of the data. */
class Channel extends Duplex {
  readonly #send: Send;
  #credit = WINDOW_BYTES;
  #owed = 0;
  #blocked: (() => void) | undefined;
  #ended = false;
  #abandoned = false;

  constructor(send: Send) {
    super();
    this.#send = send;
  }

  receive(kind: number, payload: Buffer): void {
    if (kind === KIND.data) {
      this.#owed += payload.length;
      if (this.#ended || this.#owed > WINDOW_BYTES) throw new Error('data beyond what the channel allows');
      this.push(payload);
    } else if (kind === KIND.credit) {
      this.#credit = Math.min(WINDOW_BYTES, this.#credit + payload.readUInt32BE());
      this.#unblock();
    } else if (kind === KIND.end) this.#end();
    else this.abandon();
  }

  /** What has arrived can still be read. */
  abandon(): void {
    this.#abandoned = true;
    this.#end();
    this.#unblock();
    if (this.readableEnded) this.destroy();
    else this.once('end', () => this.destroy());
  }

  override _read(): void {
    if (this.#owed < WINDOW_BYTES / 4 || this.#ended) return;
    this.#send(KIND.credit, uint32(this.#owed));
    this.#owed = 0;
  }

  override _write(chunk: Buffer, encoding: BufferEncoding, done: () => void): void {
    if (this.#abandoned) return done();
    const size = Math.min(chunk.length, this.#credit);
    this.#credit -= size;
    if (size > 0) this.#send(KIND.data, chunk.subarray(0, size));
    if (size === chunk.length) done();
    else this.#blocked = () => this._write(chunk.subarray(size), encoding, done);
  }

  override _final(done: () => void): void {
    this.#send(KIND.end);
    done();
  }

  override _destroy(_error: Error | null, done: () => void): void {
    this.#send(KIND.close);
    done();
  }

  #end(): void {
    if (!this.#ended) this.push(null);
    this.#ended = true;
  }

  #unblock(): void {
    const resume = this.#blocked;
    this.#blocked = undefined;
    resume?.();
  }
}

export interface LinkHandlers {
  message(message: unknown): void;
  /** The other side has opened a channel to a target, which is a port or one of `STDIO`. */
  channel(target: number, channel: Duplex): void;
  /** Called once. There is an error if the other side broke the protocol, or a handler threw. */
  closed(error?: unknown): void;
}

/** Messages and many channels over one pair of pipes. Nothing that the other side sends is trusted. */
export class Link {
  readonly #output: Writable;
  readonly #handlers: LinkHandlers;
  readonly #channels = new Map<number, Channel>();
  /** The host numbers its channels odd, and the supervisor even. */
  #nextId: number;
  #unread: Buffer = Buffer.alloc(0);
  #closed = false;

  constructor(side: 'host' | 'inside', pipes: { input: Readable; output: Writable }, handlers: LinkHandlers) {
    this.#nextId = side === 'host' ? 1 : 2;
    this.#output = pipes.output.on('error', () => {});
    this.#handlers = handlers;
    pipes.input.on('error', () => {}).on('close', () => this.close());
    pipes.input.on('data', (chunk: Buffer) => {
      try {
        if (!this.#closed) this.#read(chunk);
      } catch (error) {
        this.close(error);
      }
    });
  }

  post(message: unknown): void {
    this.#send(KIND.message, 0, Buffer.from(JSON.stringify(message)));
  }

  open(target: number): Duplex {
    const id = this.#nextId;
    this.#nextId += 2;
    const channel = this.#create(id);
    if (this.#closed || this.#channels.size > CHANNEL_LIMIT) return channel.destroy();
    this.#send(KIND.open, id, uint32(target));
    return channel;
  }

  close(error?: unknown): void {
    if (this.#closed) return;
    this.#closed = true;
    for (const channel of this.#channels.values()) channel.abandon();
    this.#channels.clear();
    this.#handlers.closed(error);
  }

  #create(id: number): Channel {
    const channel = new Channel((kind, payload) => {
      if (this.#channels.has(id)) this.#send(kind, id, payload);
      if (kind === KIND.close) this.#channels.delete(id);
    });
    this.#channels.set(id, channel);
    return channel;
  }

  #send(kind: number, id: number, payload: Buffer = Buffer.alloc(0)): void {
    if (this.#closed) return;
    this.#output.write(Buffer.concat([Buffer.of(kind), uint32(id), uint32(payload.length), payload]));
    if (this.#output.writableLength > BACKLOG_LIMIT) this.close(new Error('the other side has stopped reading'));
  }

  #read(chunk: Buffer): void {
    this.#unread = this.#unread.length === 0 ? chunk : Buffer.concat([this.#unread, chunk]);
    while (!this.#closed && this.#unread.length >= HEADER_BYTES) {
      const frame = this.#unread;
      const end = HEADER_BYTES + frame.readUInt32BE(5);
      if (frame.readUInt8() > KIND.close || end > FRAME_LIMIT) throw new Error('a malformed frame');
      if (frame.length < end) return;
      this.#unread = frame.subarray(end);
      // A copy, so that a small frame that waits to be read does not keep its whole chunk alive.
      this.#dispatch(frame.readUInt8(), frame.readUInt32BE(1), Buffer.from(frame.subarray(HEADER_BYTES, end)));
    }
  }

  #dispatch(kind: number, id: number, payload: Buffer): void {
    if (kind === KIND.message) return this.#handlers.message(JSON.parse(payload.toString()));
    if (kind !== KIND.open) {
      const channel = this.#channels.get(id);
      if (kind === KIND.close) this.#channels.delete(id);
      return channel?.receive(kind, payload);
    }
    if (id % 2 === this.#nextId % 2 || this.#channels.has(id)) throw new Error('a channel number that is taken');
    const channel = this.#create(id);
    if (this.#channels.size > CHANNEL_LIMIT) channel.destroy();
    else this.#handlers.channel(payload.readUInt32BE(), channel);
  }
}

/** Joins two streams. When one closes, the other is given what is on its way and then closed too. */
export function splice(a: Duplex, b: Duplex): void {
  const forward = (from: Duplex, to: Duplex): void => {
    from.on('error', () => {}).pipe(to);
    from.once('close', () => to.end(() => to.destroy()));
  };
  forward(a, b);
  forward(b, a);
}
