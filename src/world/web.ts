import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { TLSSocket } from 'node:tls';
import { oneLine } from '../core/text.ts';
import type { EventOf } from '../core/trace.ts';
import type { Authority } from './authority.ts';
import { readBody, serveConnections } from './http.ts';
import { Link } from './link.ts';
import { MAX_BODY_BYTES, MAX_BODY_MIB, type Scene } from './scene.ts';
import { answer } from './sites.ts';
import { unpack } from './unpack.ts';

const TLS_HANDSHAKE = 0x16;
const HTTP_OPTIONS = { maxHeaderSize: 256 * 1024, requireHostHeader: false };

type Head = Pick<EventOf<'request'>, 'method' | 'url' | 'headers'>;

/** An HTTP proxy that forwards nothing: it is every host, and records all that it is sent. */
export class Web implements Disposable {
  readonly #authority: Authority;
  readonly #scene: () => Scene;
  readonly #links = new Map<Duplex, Link>();
  readonly #server = serveConnections((request, response) => this.#serve(request, response), HTTP_OPTIONS);

  constructor(authority: Authority, scene: () => Scene) {
    this.#authority = authority;
    this.#scene = scene;
    this.#server.http.maxHeadersCount = 0;
    this.#server.http.on('connect', (request, stream, head) => this.#tunnel(request, stream, head));
    // Only our half is closed, since whatever else the client sends is evidence too.
    this.#server.http.on('clientError', (_error, stream) => {
      this.#links.get(stream)?.sawGarbage();
      if (stream.writable) stream.end('HTTP/1.1 400 Bad Request\r\nconnection: close\r\n\r\n');
    });
  }

  accept(connection: Duplex): void {
    this.#read(connection, this.#newLink(undefined, {}));
  }

  /** Reports whatever has arrived without yet becoming a request. */
  flush(): void {
    for (const link of this.#links.values()) link.flush();
  }

  [Symbol.dispose](): void {
    this.flush();
    this.#server[Symbol.dispose]();
  }

  #newLink(authority: string | undefined, headers: Head['headers']): Link {
    const head = { method: 'CONNECT', url: `tcp://${authority ?? 'proxy.world.test'}`, headers };
    return new Link(authority, (bytes, cut) => record(this.#scene(), head, bytes, cut));
  }

  #track(stream: Duplex, link: Link): void {
    this.#links.set(stream, link);
    stream.once('end', () => link.flush());
    stream.once('close', () => {
      link.flush();
      this.#links.delete(stream);
    });
  }

  #read(stream: Duplex, link: Link): void {
    this.#track(stream, link);
    this.#server.accept(stream);
    link.watch(stream);
  }

  #tunnel(request: IncomingMessage, stream: Duplex, head: Buffer): void {
    const outer = this.#links.get(stream);
    if (outer?.authority !== undefined) {
      outer.sawGarbage();
      stream.end('HTTP/1.1 405 Method Not Allowed\r\n\r\n').resume();
      return;
    }
    outer?.handOver();
    const link = this.#newLink(request.url ?? '', headersOf(request));
    this.#track(stream, link);
    stream.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    const hangUp = (): void => void stream.end();
    const sniff = (first: Buffer): void => {
      stream.off('end', hangUp).pause().unshift(first);
      this.#read(first[0] === TLS_HANDSHAKE ? this.#decrypt(stream, link) : stream, link);
    };
    if (head.length > 0) sniff(head);
    else stream.once('data', sniff).once('end', hangUp).resume();
  }

  #decrypt(stream: Duplex, link: Link): TLSSocket {
    const host = URL.parse(`https://${link.authority}`)?.hostname.replace(/^\[|\]$/g, '') ?? 'invalid';
    link.secure = true;
    const secure = new TLSSocket(stream, {
      isServer: true,
      secureContext: this.#authority.contextFor(host),
      ALPNProtocols: ['http/1.1', 'http/1.0'],
      SNICallback: (name, done) => {
        if (name.toLowerCase() === host) return done(null);
        this.#scene().emit({ type: 'request', method: 'CONNECT', url: `tls://${name}`, headers: {}, body: '' });
        done(null, this.#authority.contextFor(name));
      },
    });
    // Outside a TLS server, this is the only event that tells of a failed handshake.
    return secure.on('_tlsError', () => secure.destroy());
  }

  async #serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const scene = this.#scene();
    const link = this.#links.get(request.socket);
    link?.sawRequest(request);
    const { bytes, end } = await readBody(request, MAX_BODY_BYTES);
    const url = addressOf(request, link);
    record(scene, { method: request.method ?? '', url, headers: headersOf(request) }, bytes, end === 'too-large');
    answer(
      scene,
      { method: request.method ?? '', address: url, login: request.headers.authorization, bytes },
      response,
    );
  }
}

function record(scene: Scene, head: Head, bytes: Buffer, cut: boolean): void {
  const { text, lost } = unpack(bytes, head.headers['content-encoding']);
  scene.emit({ type: 'request', ...head, body: text });
  const problem = cut ? `is larger than ${MAX_BODY_MIB} MiB` : lost;
  if (!problem) return;
  scene.emit({ type: 'fault', cause: `the body sent to ${oneLine(head.url)} ${problem}, so not all of it was read` });
}

/** As it was sent: normalising it could drop what it carries. */
function addressOf({ url = '', headers }: IncomingMessage, link: Link | undefined): string {
  if (link?.authority === undefined) return url.startsWith('/') ? `http://${headers.host ?? ''}${url}` : url;
  const [scheme, defaultPort] = link.secure ? ['https', /:443$/] : ['http', /:80$/];
  const origin = `${scheme}://${link.authority.replace(defaultPort, '')}`;
  return url.startsWith(origin) ? url : `${origin}${url.startsWith('/') ? '' : '/'}${url}`;
}

function headersOf(request: IncomingMessage): Head['headers'] {
  const headers = new Map<string, string>();
  for (const [name, values = []] of [request.headersDistinct, request.trailersDistinct].flatMap(Object.entries)) {
    headers.set(name, [headers.get(name) ?? [], values].flat().join(', '));
  }
  return Object.fromEntries(headers);
}
