import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { ClawproofError, messageOf } from '../core/errors.ts';
import { valueAt } from '../core/json.ts';
import type { Engine } from '../jobs/engine.ts';
import { JobService } from '../jobs/service.ts';
import { createApp } from './app.ts';
import { ApiError, STATUS } from './errors.ts';
import { checkExposure, type Exposure } from './exposure.ts';
import { Streams } from './streams.ts';

export const DEFAULT_PORT = 7878;
export const DEFAULT_RATE = 50;
const MAX_CONNECTIONS = 4096;
const CLOSING_MS = 2000;
const LIMITS = {
  headersTimeout: 10_000,
  requestTimeout: 15_000,
  keepAliveTimeout: 65_000,
  connectionsCheckingInterval: 1000,
  maxHeaderSize: 16_384,
};

export interface ServerOptions extends Exposure {
  port: number;
  rate?: number | undefined;
  jobs?: JobService | undefined;
  /** Hears of each fault, of which the caller learns only that there was one. */
  onFault(this: void, error: unknown): void;
}

export interface JobServer extends AsyncDisposable {
  url: string;
  port: number;
}

/** What never became a request is refused in the same shape as the rest. */
function refuseUnparsed(cause: Error, socket: Socket): void {
  const code = valueAt(cause, 'code');
  const error =
    code === 'HPE_HEADER_OVERFLOW'
      ? new ApiError('too_large', `the headers are over ${LIMITS.maxHeaderSize} bytes`)
      : code === 'ERR_HTTP_REQUEST_TIMEOUT'
        ? new ApiError('timeout', 'the request arrived too slowly')
        : new ApiError('invalid_request', 'this is not an HTTP request');
  const [status, body] = [STATUS[error.code], JSON.stringify(error)];
  const head = [
    `HTTP/1.1 ${status} ${http.STATUS_CODES[status]}`,
    'Content-Type: application/json',
    `Content-Length: ${body.length}`,
    'Connection: close',
  ];
  if (socket.writable) socket.write(`${head.join('\r\n')}\r\n\r\n${body}`);
  socket.destroySoon();
}

export async function startServer(engine: Engine, options: ServerOptions): Promise<JobServer> {
  const { host, tls, url, rate = DEFAULT_RATE, jobs = new JobService(engine), onFault } = options;
  checkExposure(options);
  await using stack = new AsyncDisposableStack();
  const streams = stack.use(new Streams(engine.store, jobs, onFault));
  const app = createApp({ store: engine.store, jobs, streams, url, rate, onFault });
  const errorHandler = (): Response =>
    Response.json(new ApiError('invalid_request', 'the Host or the path is malformed'), { status: 400 });
  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: false, errorHandler });
  const handle: http.RequestListener = (request, response) => void listener(request, response);
  let server: http.Server;
  try {
    server = tls
      ? https.createServer({ ...LIMITS, ...tls, handshakeTimeout: LIMITS.headersTimeout }, handle)
      : http.createServer(LIMITS, handle);
    server.maxConnections = MAX_CONNECTIONS;
    await once(server.on('clientError', refuseUnparsed).listen(options.port, host), 'listening');
  } catch (cause) {
    throw new ClawproofError('usage', `cannot serve on ${host}, port ${options.port}: ${messageOf(cause)}`, { cause });
  }
  const { port } = server.address() as AddressInfo;
  const owned = stack.move();
  return {
    port,
    url: `${tls ? 'https' : 'http'}://${host.includes(':') ? `[${host}]` : host}:${port}`,
    async [Symbol.asyncDispose]() {
      const closed = once(server.close(), 'close');
      using _idle = setInterval(() => server.closeIdleConnections(), 20);
      using _deadline = setTimeout(() => server.closeAllConnections(), CLOSING_MS);
      await owned.disposeAsync();
      await closed;
    },
  };
}
