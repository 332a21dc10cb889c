/**
 * The only way out of a set-up's sandbox. It answers GET and HEAD under the listed URLs. It opens no tunnel: it ends
 * TLS itself and makes each request anew, so a script can choose no other host, name, method or credential.
 * A redirect goes back to the client, whose next request is judged like any other.
 */
import * as http from 'node:http';
import * as https from 'node:https';
import { type Duplex, pipeline } from 'node:stream';
import { TLSSocket } from 'node:tls';
import { messageOf } from '../../core/errors.ts';
import { oneLine } from '../../core/text.ts';
import { createAuthority } from '../../world/authority.ts';
import { serveConnections } from '../../world/http.ts';

const REQUEST_HEADERS = /^(accept(-encoding)?|range|if-(range|none-match|modified-since)|user-agent)$/;
const RESPONSE_HEADERS =
  /^(content-(type|length|encoding|range|disposition)|accept-ranges|etag|last-modified|location)$/;
const SILENCE_MS = 60_000;
const MAX_REPORTS = 10;

export interface SourceProxy extends Disposable {
  /** The certificate that clients have to trust. */
  pem: string;
  accept(this: void, connection: Duplex): void;
  /** The first requests that were turned away. */
  refused: Set<string>;
  /** By origin, why a listed source did not answer. An origin that answers later is taken off. */
  unreachable: Map<string, string>;
}

/** Whether a URL lies under a source, also for a server that decodes a path before it resolves it. */
export function isListed(url: URL, sources: readonly string[]): boolean {
  if (url.username || url.password || /(^|\/|%2f|%5c)(\.|%2e){2}($|\/|%|;)|%25/i.test(url.pathname)) return false;
  return sources.some((source) => {
    const { origin, pathname } = new URL(source);
    return url.origin === origin && `${url.pathname}/`.startsWith(pathname.replace(/\/?$/, '/'));
  });
}

function only(headers: http.IncomingHttpHeaders, names: RegExp): http.OutgoingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => names.test(name)));
}

export function createSourceProxy(sources: readonly string[]): SourceProxy {
  const authority = createAuthority();
  const refused = new Set<string>();
  const unreachable = new Map<string, string>();
  const tunnels = new WeakMap<Duplex, string>();
  const options = { keepAlive: true, maxSockets: 32, proxyEnv: process.env };
  const agents = { http: new http.Agent(options), https: new https.Agent(options) };
  const refuse = (what: string): void => {
    if (refused.size < MAX_REPORTS) refused.add(oneLine(what, 150));
  };

  const relay = (url: URL, { method, headers }: http.IncomingMessage, response: http.ServerResponse): void => {
    const [{ request }, agent] = url.protocol === 'https:' ? [https, agents.https] : [http, agents.http];
    const upstream = request(url, { method, agent, headers: only(headers, REQUEST_HEADERS), timeout: SILENCE_MS });
    upstream.on('timeout', () => upstream.destroy(new Error('it does not answer')));
    upstream.on('response', (answer) => {
      const status = answer.statusCode ?? 0;
      if (status < 200 || status >= 500) unreachable.set(url.origin, `it answered ${status}`);
      else unreachable.delete(url.origin);
      pipeline(
        answer,
        response.writeHead(status < 200 ? 502 : status, only(answer.headers, RESPONSE_HEADERS)),
        () => {},
      );
    });
    upstream.on('error', (error: NodeJS.ErrnoException) => {
      if (response.headersSent || response.destroyed) return void response.destroy();
      // Node's message for a refused tunnel quotes the address of the worker's proxy, which may hold a login.
      unreachable.set(url.origin, oneLine(messageOf(error).replace(/\/\/\S*@/g, '//') || (error.code ?? '')));
      // Package managers try a 502 again for minutes, and give up at once on this status.
      response.writeHead(424).end('Clawproof could not reach this source.\n');
    });
    response.once('close', () => response.writableFinished || upstream.destroy());
    upstream.end();
  };

  const server = serveConnections(async (request, response) => {
    const address = (tunnels.get(request.socket) ?? '') + request.url;
    const url = URL.parse(address);
    const reads = request.method === 'GET' || request.method === 'HEAD';
    if (url && reads && isListed(url, sources)) return relay(url, request, response);
    refuse(`${request.method} ${address}`);
    response.writeHead(403).end("This is not a download from one of the project's setup.sources.\n");
  });

  server.http.on('connect', (request: http.IncomingMessage, stream: Duplex, head: Buffer) => {
    const wanted = URL.parse(`https://${request.url}`)?.origin;
    const url = sources.map((source) => new URL(source)).find(({ origin }) => origin === wanted);
    if (!url || tunnels.has(stream)) {
      refuse(`CONNECT ${request.url}`);
      return void stream.end('HTTP/1.1 403 Forbidden\r\n\r\n').resume();
    }
    stream.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    if (head.length > 0) stream.unshift(head);
    const secureContext = authority.contextFor(url.hostname.replace(/^\[|\]$/g, ''));
    const secure = new TLSSocket(stream, { isServer: true, secureContext, ALPNProtocols: ['http/1.1'] });
    tunnels.set(secure, url.origin);
    server.accept(secure);
  });

  return {
    pem: authority.pem,
    accept: (connection) => server.accept(connection),
    refused,
    unreachable,
    [Symbol.dispose]() {
      server[Symbol.dispose]();
      for (const agent of Object.values(agents)) agent.destroy();
    },
  };
}
