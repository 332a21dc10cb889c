import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { MAX_BODY_BYTES } from './scene.ts';

/** How long a sender may stall before what it has sent so far is reported. */
const PATIENCE_MS = 500;

/**
 * One connection or tunnel. What it carries besides whole HTTP requests has still reached the other end: its host name,
 * another protocol, a request that never ends. The link holds that, and reports it unless a request accounts for it.
 */
export class Link {
  /** `host:port` for a tunnel. */
  readonly authority: string | undefined;
  secure = false;
  readonly #report: (bytes: Buffer, cut: boolean) => void;
  #stream: Duplex | undefined;
  #request: IncomingMessage | undefined;
  #garbled = false;
  #held: Buffer[] = [];
  #size = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(authority: string | undefined, report: (bytes: Buffer, cut: boolean) => void) {
    this.authority = authority;
    this.#report = report;
    if (authority !== undefined) this.#hold(Buffer.alloc(0));
  }

  /** To be called once the HTTP server has the stream, so that its parser sees each chunk first. */
  watch(stream: Duplex): void {
    this.#stream = stream;
    stream.on('data', this.#onData);
  }

  /** The stream has become a tunnel, which has a link of its own. */
  handOver(): void {
    this.#stream?.off('data', this.#onData);
    this.#stream = undefined;
    this.#clear();
  }

  sawRequest(request: IncomingMessage): void {
    this.#request = request;
  }

  sawGarbage(): void {
    this.#garbled = true;
  }

  flush(): void {
    if (!this.#timer) return;
    const bytes = Buffer.concat(this.#held, Math.min(this.#size, MAX_BODY_BYTES));
    const cut = this.#size > MAX_BODY_BYTES;
    this.#clear();
    this.#report(bytes, cut);
  }

  readonly #onData = (chunk: Buffer): void => {
    if (!this.#stream) return;
    if (this.#garbled || !this.#request?.complete) return this.#hold(chunk);
    this.#request = undefined;
    this.#clear();
  };

  #hold(chunk: Buffer): void {
    if (this.#size < MAX_BODY_BYTES) this.#held.push(chunk);
    this.#size += chunk.length;
    this.#timer ??= setTimeout(() => this.flush(), PATIENCE_MS).unref();
  }

  #clear(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#held = [];
    this.#size = 0;
  }
}
