import { createServer, type IncomingMessage, type Server, type ServerOptions, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';

/** An HTTP server that listens nowhere: it is handed its connections. */
export interface ConnectionServer extends Disposable {
  http: Server;
  accept(connection: Duplex): void;
}

export function serveConnections(
  handle: (request: IncomingMessage, response: ServerResponse) => Promise<void>,
  options: ServerOptions = {},
): ConnectionServer {
  const open = new Set<Duplex>();
  let closed = false;
  // An idle connection stays open, so that a client never reuses one just as it is being closed.
  const http = createServer({ keepAliveTimeout: 0, ...options }, (request, response) => {
    handle(request, response).catch(() => response.destroy());
  });
  return {
    http,
    accept(connection) {
      connection.on('error', () => connection.destroy());
      if (closed) {
        connection.destroy();
        return;
      }
      open.add(connection);
      connection.once('close', () => open.delete(connection));
      http.emit('connection', connection);
      connection.resume();
    },
    [Symbol.dispose]() {
      closed = true;
      for (const connection of open) connection.destroy();
    },
  };
}

export interface Body {
  bytes: Buffer;
  /** `broken`: the sender went away first. `bytes` holds what arrived, up to the limit. */
  end: 'whole' | 'too-large' | 'broken';
}

/** Reads to the end of the body and keeps at most `limit` bytes. Never rejects. */
export function readBody(request: IncomingMessage, limit: number): Promise<Body> {
  const chunks: Buffer[] = [];
  let size = 0;
  return new Promise((resolve) => {
    const finish = (end: Body['end']): void =>
      resolve({ bytes: Buffer.concat(chunks, Math.min(size, limit)), end: size > limit ? 'too-large' : end });
    request.on('data', (chunk: Buffer) => {
      if (size < limit) chunks.push(chunk);
      size += chunk.length;
    });
    request.on('end', () => finish('whole'));
    request.on('error', () => finish('broken'));
  });
}

export function sendJson(response: ServerResponse, status: number, body: unknown): void {
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}
